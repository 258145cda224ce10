// Package node runs a real Kubernetes node: containerd, the kubelet and kube-proxy. They get
// namespaces and cgroups of their own, and a root that is an unprivileged user outside, so they
// can change nothing else on the machine. It needs Linux with cgroup v1, and root.
package node

import (
	"bufio"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
)

// IP is the node's address. It is reserved for documentation, as is the range of its pods.
const IP = "192.0.2.1"

// The node's users, from its root on, are these on the machine.
const (
	firstID = 1_500_000
	idCount = 65536
)

//go:embed files
var files embed.FS

// programs have to be on the path. The node gets copies, since its root cannot read the machine's root's files.
var programs = []string{"kubelet", "kube-proxy", "containerd", "containerd-shim-runc-v2", "ctr", "runc", "ptp", "host-local", "loopback"}

// Node is the namespaces of a node, in which its first process waits for Join.
type Node struct {
	// Dir holds the node's programs, images, configuration and logs.
	Dir string

	cgroups cgroups
	init    *exec.Cmd
	exited  chan struct{}
}

// Start builds the images and makes the namespaces. On an error nothing is left.
func Start(ctx context.Context) (*Node, error) {
	if err := checkMachine(); err != nil {
		return nil, fmt.Errorf("this machine cannot run a node: %w", err)
	}
	dir, err := os.MkdirTemp("", "ingress-reconciler-node-")
	if err != nil {
		return nil, err
	}
	n := &Node{Dir: dir}
	if err := n.start(ctx); err != nil {
		return nil, errors.Join(err, n.Stop())
	}
	return n, nil
}

func checkMachine() error {
	var missing []error
	if os.Geteuid() != 0 {
		missing = append(missing, errors.New("it needs root"))
	}
	for _, name := range append(programs, "kube-scheduler", "buildah", "iptables", "ip", "nsenter", "unshare") {
		if _, err := exec.LookPath(name); err != nil {
			missing = append(missing, fmt.Errorf("%s is not on the path; .ci/run shows how to install it", name))
		}
	}
	_, err := ownCgroups()
	return errors.Join(append(missing, err)...)
}

func (n *Node) start(ctx context.Context) (err error) {
	if err := n.fillDir(ctx); err != nil {
		return err
	}
	if n.cgroups, err = makeCgroups(filepath.Base(n.Dir)); err != nil {
		return err
	}
	// The shell waits until it has been put into the cgroups, which then become the root of its view.
	args := append([]string{"-c", `read -r _ && exec unshare --cgroup bash init.sh "$@"`, "bash"}, n.cgroups.controllers()...)
	cmd := exec.Command("bash", args...) //nolint:noctx // Stop ends it.
	cmd.Dir = n.Dir
	cmd.Env = []string{"PATH=" + n.Dir + "/bin:/usr/sbin:/usr/bin:/sbin:/bin", "NODE_IP=" + IP}
	cmd.Stderr = os.Stderr
	cmd.SysProcAttr = ownNamespaces()
	input, inputErr := cmd.StdinPipe()
	output, outputErr := cmd.StdoutPipe()
	if err := errors.Join(inputErr, outputErr); err != nil {
		return err
	}
	if err := n.launch(cmd); err != nil {
		return fmt.Errorf("make the node's namespaces: %w", err)
	}
	if err := n.cgroups.add(cmd.Process.Pid); err != nil {
		return err
	}
	if _, err := io.WriteString(input, "\n"); err != nil {
		return err
	}
	if _, err := bufio.NewReader(output).ReadString('\n'); err != nil {
		return fmt.Errorf("the node's init.sh has ended: %w", err)
	}
	return nil
}

func (n *Node) fillDir(ctx context.Context) error {
	own, err := fs.Sub(files, "files")
	if err != nil {
		return err
	}
	if err := errors.Join(os.CopyFS(n.Dir, own), os.Mkdir(filepath.Join(n.Dir, "bin"), 0o755)); err != nil {
		return err
	}
	for _, name := range programs {
		path, err := exec.LookPath(name)
		if err != nil {
			return err
		}
		if _, err := run(ctx, n.Dir, "cp", "--dereference", path, "bin/"+name); err != nil {
			return err
		}
	}
	if err := buildImages(ctx, n.Dir); err != nil {
		return err
	}
	if err := syscall.Mkfifo(filepath.Join(n.Dir, joinSignal), 0o600); err != nil {
		return err
	}
	_, err = run(ctx, n.Dir, "chown", "--recursive", fmt.Sprint(firstID, ":", firstID), ".")
	return err
}

func ownNamespaces() *syscall.SysProcAttr {
	ids := []syscall.SysProcIDMap{{ContainerID: 0, HostID: firstID, Size: idCount}}
	return &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS | syscall.CLONE_NEWNET |
			syscall.CLONE_NEWPID | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC,
		UidMappings:                ids,
		GidMappings:                ids,
		GidMappingsEnableSetgroups: true,
		Credential:                 &syscall.Credential{},
		Setsid:                     true,
		Pdeathsig:                  syscall.SIGKILL,
	}
}

// launch starts the first process from a thread that has unmounted the machine's cgroups in a mount
// namespace of its own. A user namespace could not unmount them. The thread ends with the process.
func (n *Node) launch(cmd *exec.Cmd) error {
	started := make(chan error)
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		runtime.LockOSThread()
		err := syscall.Unshare(syscall.CLONE_NEWNS)
		if err == nil {
			err = syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, "")
		}
		if err == nil {
			err = syscall.Unmount(cgroupRoot, syscall.MNT_DETACH)
		}
		if err == nil {
			err = cmd.Start()
		}
		started <- err
		if err == nil {
			_, _ = cmd.Process.Wait()
		}
	}()
	if err := <-started; err != nil {
		return err
	}
	n.init, n.exited = cmd, exited
	return nil
}

// Command returns a run of a program that shares only the node's network, as its control plane and its clients do.
func (n *Node) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "nsenter", append([]string{"--net", "--target", strconv.Itoa(n.init.Process.Pid)}, args...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

// Stop kills the first process, which ends all of the node's, and removes its cgroups and its folder.
func (n *Node) Stop() error {
	if n.init != nil {
		_ = n.init.Process.Kill()
		<-n.exited
	}
	return errors.Join(n.cgroups.remove(), os.RemoveAll(n.Dir))
}
