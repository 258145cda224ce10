package story_test

import (
	"testing"

	"github.com/myorg/ingress-reconciler/e2e/story"
	"github.com/myorg/ingress-reconciler/e2e/story/memory"
)

func TestStoriesEndAsTheTableSays(t *testing.T) {
	for _, form := range story.Forms {
		for _, row := range story.For(form) {
			t.Run(string(form)+"/"+row.Name, func(t *testing.T) { row.Play(t, form, memory.New(form)) })
		}
	}
}
