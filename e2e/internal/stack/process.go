package stack

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// Process is a server that the stack runs. It can be killed and started again.
type Process struct {
	path, log string
	args, env []string
	ready     func(context.Context) error

	cmd    *exec.Cmd
	exited chan struct{}
}

// Launch starts an executable, waits until ready returns nil, and ends the
// process when the stack stops.
func (s *Stack) Launch(ctx context.Context, path string, args, env []string, ready func(context.Context) error) (*Process, error) {
	log := filepath.Join(s.Dir, fmt.Sprintf("%s-%d.log", filepath.Base(path), len(s.processes)))
	process := &Process{path: path, log: log, args: args, env: env, ready: ready}
	s.processes = append(s.processes, process)
	return process, process.Start(ctx)
}

func (s *Stack) launch(ctx context.Context, program Program, args, env []string, ready func(context.Context) error) (*Process, error) {
	path, err := program.Path(ctx)
	if err != nil {
		return nil, err
	}
	if s.options.SaveCPU {
		env = append(env, "GOGC=400", "GOMEMLIMIT=1GiB")
	}
	return s.Launch(ctx, path, args, env, ready)
}

// Start runs the process and waits until it is ready. If it never is, the error
// ends with its log.
func (p *Process) Start(ctx context.Context) error {
	log, err := os.OpenFile(p.log, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	// Not CommandContext: the server outlives the context that bounds its start.
	cmd := exec.Command(p.path, p.args...) //nolint:noctx // See above.
	cmd.Env = append(os.Environ(), p.env...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = childAttributes()
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	p.cmd, p.exited = cmd, exited

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		_ = cmd.Wait()
		cancel(errors.New(cmd.ProcessState.String()))
		close(exited)
	}()
	if err := Await(ctx, p.ready); err != nil {
		return fmt.Errorf("%s did not start: %w\n%s", filepath.Base(p.path), err, p.Tail())
	}
	return nil
}

// Kill ends the process without letting it clean up, as a crash would.
func (p *Process) Kill() {
	if p.cmd != nil {
		_ = p.cmd.Process.Kill()
		<-p.exited
	}
}

// Tail returns the last lines of the process's log.
func (p *Process) Tail() string {
	text, _ := os.ReadFile(p.log)
	lines := strings.Split(string(text), "\n")
	return strings.Join(lines[max(0, len(lines)-30):], "\n")
}

// Await polls until the condition returns nil. After two minutes it gives up
// with the condition's last error.
func Await(ctx context.Context, condition func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	tick := time.NewTicker(50 * time.Millisecond)
	defer tick.Stop()
	var last error
	for {
		err := condition(ctx)
		if err == nil {
			return nil
		}
		if ctx.Err() == nil {
			last = err
		}
		select {
		case <-ctx.Done():
			return errors.Join(context.Cause(ctx), last)
		case <-tick.C:
		}
	}
}

// Answers is a condition that holds when a GET of the URL returns 200.
func Answers(client *http.Client, url string) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := Fetch(ctx, client, url)
		return err
	}
}

// FreeAddress returns a loopback address that nothing listens on.
func FreeAddress() (address, port string) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		panic(fmt.Sprintf("no free loopback port: %v", err))
	}
	defer listener.Close()
	address = listener.Addr().String()
	_, port, _ = net.SplitHostPort(address)
	return address, port
}

// Listens is a condition that holds when the address accepts a connection.
func Listens(address string) func(context.Context) error {
	return func(ctx context.Context) error {
		connection, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return err
		}
		return connection.Close()
	}
}

// CPUTime returns what the running process has used, where the system tells it.
func (p *Process) CPUTime() time.Duration {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.cmd.Process.Pid))
	var user, system time.Duration
	if fields := strings.Fields(string(stat)); len(fields) > 14 {
		_, _ = fmt.Sscan(fields[13]+" "+fields[14], &user, &system)
	}
	return (user + system) * 10 * time.Millisecond
}

// PeakMiB returns the running process's peak resident memory, where the system
// tells it.
func (p *Process) PeakMiB() (mib float64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	_, kib, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(kib, &mib)
	return mib / 1024
}
