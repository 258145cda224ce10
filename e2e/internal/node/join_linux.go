package node

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
)

const (
	// Name is that of the Node object.
	Name = "node"
	// joinSignal is the pipe on which init.sh waits.
	joinSignal = "join"
	labelsFile = "labels.txt"
)

// Folder is the Dir of a Node, as a process that Node.Command started knows it.
type Folder string

func (f Folder) file(name string) string { return filepath.Join(string(f), name) }

// Join starts the controllers, the scheduler and the node's programs, and returns once pods can run.
func (f Folder) Join(ctx context.Context, cluster *stack.Stack) error {
	kubeconfig, err := clientcmd.LoadFromFile(cluster.Kubeconfig)
	if err != nil {
		return err
	}
	scheduler, err := exec.LookPath("kube-scheduler")
	if err != nil {
		return err
	}
	if err := errors.Join(
		clientcmdapi.FlattenConfig(kubeconfig),
		clientcmd.WriteToFile(*kubeconfig, f.file("kubeconfig")),
		os.Chown(f.file("kubeconfig"), firstID, firstID),
		os.WriteFile(f.file(joinSignal), []byte("\n"), 0),
		cluster.StartAllControllers(ctx),
	); err != nil {
		return err
	}
	args := []string{"--kubeconfig=" + cluster.Kubeconfig, "--secure-port=0", "--leader-elect=false"}
	if _, err := cluster.Launch(ctx, scheduler, args, nil, func(ctx context.Context) error { return isReady(ctx, cluster) }); err != nil {
		return fmt.Errorf("%w\n%s", err, f.Logs())
	}
	return nil
}

func isReady(ctx context.Context, cluster *stack.Stack) error {
	node, err := cluster.Client.CoreV1().Nodes().Get(ctx, Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	ready := slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
	if !ready || len(node.Spec.Taints) > 0 {
		return errors.New("the node is not ready")
	}
	// Pods reach the API server through kube-proxy.
	return stack.Listens(stack.APIServiceAddress)(ctx)
}

// Logs returns the last lines of each of the node's programs.
func (f Folder) Logs() (text string) {
	for _, name := range []string{"containerd", "kubelet", "kube-proxy"} {
		log, _ := os.ReadFile(f.file(name + ".log"))
		lines := strings.Split(string(log), "\n")
		text += name + ":\n" + strings.Join(lines[max(0, len(lines)-15):], "\n")
	}
	return text
}

// ImageLabels returns those of the image that the Containerfile builds, as Go prints a map.
func (f Folder) ImageLabels() (string, error) {
	text, err := os.ReadFile(f.file(labelsFile))
	return string(text), err
}

// Process is one that runs in a container of the node.
type Process struct {
	// User and Group are as the container sees them.
	User, Group int
	// Root is the path of the container's files.
	Root string
}

// FindProcess returns a process of the node whose command line starts so.
func (f Folder) FindProcess(command string) (found Process, err error) {
	all, err := filepath.Glob("/proc/[0-9]*")
	if err != nil {
		return found, err
	}
	for _, dir := range all {
		read := func(name string) string {
			text, _ := os.ReadFile(filepath.Join(dir, name)) // The process may have ended.
			return string(text)
		}
		if !strings.Contains(read("cgroup"), filepath.Base(string(f))) || !strings.HasPrefix(read("cmdline"), command) {
			continue
		}
		_, ids, _ := strings.Cut(read("status"), "Uid:")
		var ignored int
		_, err := fmt.Sscanf(ids, "%d %d %d %d\nGid: %d", &found.User, &ignored, &ignored, &ignored, &found.Group)
		return Process{User: found.User - firstID, Group: found.Group - firstID, Root: filepath.Join(dir, "root")}, err
	}
	return found, fmt.Errorf("%s does not run on the node", command)
}
