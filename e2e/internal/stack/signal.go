package stack

import "os"

// Signal sends the running process a signal. After SIGSTOP, Kill still ends it.
func (p *Process) Signal(signal os.Signal) error { return p.cmd.Process.Signal(signal) }
