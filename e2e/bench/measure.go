package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"k8s.io/client-go/rest"
)

const measureCommand = "measure-child"

// measurement is one run of the binary, from exec to exit.
type measurement struct {
	Took, CPU time.Duration
	PeakMiB   float64
	Summary   string
	writes    int
}

// measureChild runs in a fresh process, because a child's peak memory starts at
// its parent's, and the benchmark's own is large.
func measureChild(args []string) {
	cmd := exec.CommandContext(context.Background(), args[0], args[1:]...)
	var report strings.Builder
	cmd.Stdout = &report
	took, err := timed(cmd.Run)
	if err != nil {
		log.Fatalf("%v: %.2000s", err, &report)
	}
	peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" {
		peak /= 1024
	}
	lines := strings.Split(strings.TrimSpace(report.String()), "\n")
	_ = json.NewEncoder(os.Stdout).Encode(measurement{Took: took, CPU: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), PeakMiB: peak, Summary: lines[len(lines)-1]})
}

// measure runs the binary and checks its counts.
func (b *bench) measure(ctx context.Context, summary string, args ...string) (m measurement, err error) {
	before, err := b.ingressPatches(ctx)
	if err != nil {
		return m, err
	}
	self, err := os.Executable()
	if err != nil {
		return m, err
	}
	cmd := b.binary.Command(ctx, args...)
	cmd.Path, cmd.Args, cmd.Stderr = self, append([]string{self, measureCommand}, cmd.Args...), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return m, err
	}
	if err := json.Unmarshal(out, &m); err != nil {
		return m, err
	}
	if !strings.HasSuffix(m.Summary, summary) {
		return m, fmt.Errorf("the run ended with %q, not %q", m.Summary, summary)
	}
	after, err := b.ingressPatches(ctx)
	m.writes = after - before
	return m, err
}

// ingressPatches is the API server's own count.
func (b *bench) ingressPatches(ctx context.Context) (count int, err error) {
	page, err := b.Client.RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)
	for line := range strings.Lines(string(page)) {
		if strings.HasPrefix(line, "apiserver_request_total{") && strings.Contains(line, `resource="ingresses"`) && strings.Contains(line, `verb="PATCH"`) {
			n, _ := strconv.Atoi(strings.TrimSpace(line[strings.LastIndex(line, " "):]))
			count += n
		}
	}
	return count, err
}

// download fetches the three lists that a pass reads as protobuf, one after the other, and decodes nothing.
func (b *bench) download(ctx context.Context) error {
	config := rest.CopyConfig(b.binary.Config)
	config.DisableCompression = true
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	for _, path := range []string{"/api/v1/services", "/apis/discovery.k8s.io/v1/endpointslices", "/apis/networking.k8s.io/v1/ingresses"} {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, config.Host+path, nil)
		if err != nil {
			return err
		}
		request.Header.Set("Accept", "application/vnd.kubernetes.protobuf")
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, response.Body)
		response.Body.Close()
		if err != nil || response.StatusCode != http.StatusOK {
			return errors.Join(fmt.Errorf("GET %s: %s", path, response.Status), err)
		}
	}
	return nil
}

// quietPass is a pass that finds nothing to do.
type quietPass struct {
	took, download time.Duration
	peakMiB        float64
}

// quietPasses alternates downloads and passes. It returns the median times and
// the highest peak.
func (b *bench) quietPasses(ctx context.Context, count, repeats int) (q quietPass, err error) {
	var passes, downloads []time.Duration
	for range repeats {
		download, err := timed(func() error { return b.download(ctx) })
		if err != nil {
			return q, err
		}
		m, err := b.measure(ctx, fmt.Sprintf(": %d current", count))
		if err != nil {
			return q, err
		}
		if m.writes > 0 {
			return q, fmt.Errorf("a pass with nothing stale made %d writes", m.writes)
		}
		passes, downloads, q.peakMiB = append(passes, m.Took), append(downloads, download), max(q.peakMiB, m.PeakMiB)
	}
	q.took, q.download = percentile(passes, 50), percentile(downloads, 50)
	return q, nil
}
