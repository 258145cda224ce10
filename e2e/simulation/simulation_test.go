package simulation

import (
	"flag"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"testing"
)

var (
	stories = flag.Uint64("stories", 1500, "how many random stories to play")
	seed    = flag.Uint64("seed", 1, "seed of the first story; each further one has the next")
	shown   = flag.Uint64("shown", 3, "how many failing stories to shrink and print")
)

func TestRandomStoriesKeepTheInvariants(t *testing.T) {
	// The stories keep next to nothing, so the collector would otherwise run all the time.
	defer debug.SetGCPercent(debug.SetGCPercent(1000))
	var played, failed atomic.Uint64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for n := played.Add(1); n <= *stories; n = played.Add(1) {
				own := *seed + n - 1
				if story := Random(own); story.Play() != nil && failed.Add(1) <= *shown {
					short := story.Shrink()
					t.Errorf("-seed %d -stories 1: %v\n%s", own, short.Play(), short)
				}
			}
		})
	}
	workers.Wait()
	if failed.Load() > 0 {
		t.Errorf("%d of %d stories went wrong", failed.Load(), *stories)
	}
}
