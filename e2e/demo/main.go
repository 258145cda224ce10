// Command demo tells the product's story on a real control plane.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"syscall"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/selector/route"
)

const (
	namespace = "docs"
	labels    = "cluster.x-k8s.io/cluster-name=docs-prod,cluster.x-k8s.io/tenant-service-namespace=web,cluster.x-k8s.io/tenant-service-name=relay"

	oldService = "a3f9c1"
	newService = "a7be42"
)

func main() {
	keep := flag.Bool("keep", false, "leave the control plane up until Ctrl-C")
	flag.Parse()
	if err := run(*keep); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(keep bool) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	fmt.Println("Starting etcd, kube-apiserver, Kyverno and a Pushgateway on loopback.")
	cluster, err := stack.Start(ctx, stack.Options{})
	if err != nil {
		return err
	}
	defer cluster.Stop()
	d := demo{cluster: cluster}
	if d.reconciler, err = cluster.InstallReconciler(ctx); err != nil {
		return err
	}
	if err := errors.Join(cluster.UsePolicies(ctx, stack.Policies(route.CEL)), cluster.EnsureNamespace(ctx, namespace)); err != nil {
		return err
	}
	for i, step := range []struct {
		title string
		do    func(context.Context) error
	}{
		{`An Ingress with one annotation and the backend "placeholder" is created.`, d.create},
		{"One whose selector matches nothing is refused.", d.refuse},
		{"A successor appears: a newer Service with the same labels. Only one of its pods is ready, so the move is held.", d.overlap},
		{"The other pod becomes ready, and a run moves the route.", d.becomeReady},
		{"The old Service is deleted. Another run writes nothing.", d.retire},
		{"The Pushgateway shows the runs.", d.metrics},
	} {
		fmt.Printf("\n%d. %s\n", i+1, step.title)
		if err := step.do(ctx); err != nil {
			return err
		}
	}
	if keep {
		fmt.Printf("\nThe control plane stays up until Ctrl-C. In another terminal:\n\n   export KUBECONFIG=%s\n"+
			"   kubectl -n %s get ingress,service,event\n   %s --pushgateway-url %s\n",
			cluster.Kubeconfig, namespace, d.reconciler.Path, cluster.PushgatewayURL)
		<-ctx.Done()
	}
	return nil
}

type demo struct {
	cluster    *stack.Stack
	reconciler stack.Reconciler
}

func show(text string) {
	for line := range strings.Lines(text) {
		fmt.Println("   " + strings.TrimSuffix(line, "\n"))
	}
}

// addService takes a letter for each endpoint: r if it is ready, and n if not.
func (d *demo) addService(ctx context.Context, name, endpoints string) error {
	return errors.Join(d.cluster.CreateService(ctx, namespace, stack.Service(name, labels)), d.setEndpoints(ctx, name, endpoints))
}

func (d *demo) addIngress(ctx context.Context, name, selector string) error {
	_, err := d.cluster.Client.NetworkingV1().Ingresses(namespace).Create(ctx, stack.Ingress(name, selector), metav1.CreateOptions{})
	return err
}

// expectBackend shows the Ingress, and fails the demo if the story is not true.
func (d *demo) expectBackend(ctx context.Context, want string) error {
	ingress, err := d.cluster.Client.NetworkingV1().Ingresses(namespace).Get(ctx, "relay", metav1.GetOptions{})
	if err != nil {
		return err
	}
	show(fmt.Sprintf("ingress/relay -> service/%s (resourceVersion %s)", stack.Backend(ingress), ingress.ResourceVersion))
	if stack.Backend(ingress) != want {
		return fmt.Errorf("the backend should be %s", want)
	}
	return nil
}

func (d *demo) create(ctx context.Context) error {
	show(stack.Key("match-labels") + ": " + labels)
	return errors.Join(d.addService(ctx, oldService, "rr"), d.addIngress(ctx, "relay", labels), d.expectBackend(ctx, oldService))
}

func (d *demo) refuse(ctx context.Context) error {
	err := d.addIngress(ctx, "typo", "app=rellay")
	if err == nil {
		return errors.New("it was admitted")
	}
	_, message, ours := strings.Cut(err.Error(), "validate failed: ")
	if !ours {
		return err
	}
	show(message)
	return nil
}

func (d *demo) setEndpoints(ctx context.Context, service, endpoints string) error {
	return d.cluster.SetEndpoints(ctx, namespace, stack.EndpointSlice(service, endpoints))
}

func (d *demo) overlap(ctx context.Context) error {
	return errors.Join(d.cluster.NextSecond(ctx), d.addService(ctx, newService, "rn"), d.reconcile(ctx, oldService), d.command(ctx, "explain", "relay"))
}

func (d *demo) becomeReady(ctx context.Context) error {
	return errors.Join(d.setEndpoints(ctx, newService, "rr"), d.command(ctx, "status"), d.reconcile(ctx, newService))
}

func (d *demo) retire(ctx context.Context) error {
	return errors.Join(d.cluster.DeleteService(ctx, namespace, oldService), d.reconcile(ctx, newService))
}

// command shows a subcommand, run by an administrator.
func (d *demo) command(ctx context.Context, args ...string) error {
	out, err := d.reconciler.ByHand(ctx, append(args, "-n", namespace, "--kubeconfig", d.cluster.Kubeconfig)...).CombinedOutput()
	show("$ ingress-reconciler " + strings.Join(args, " ") + "\n" + string(out))
	return err
}

func (d *demo) reconcile(ctx context.Context, want string) error {
	out, err := d.reconciler.Command(ctx, "--log-level=warn", "--pushgateway-url="+d.cluster.PushgatewayURL).CombinedOutput()
	show("$ ingress-reconciler\n" + string(out))
	return errors.Join(err, d.expectBackend(ctx, want))
}

func (d *demo) metrics(ctx context.Context) error {
	page, err := stack.Fetch(ctx, http.DefaultClient, d.cluster.PushgatewayURL+"/metrics")
	for line := range strings.Lines(page) {
		if name, _, _ := strings.Cut(line, "{"); strings.HasPrefix(name, "reconciliation_") &&
			(strings.HasSuffix(name, "total") || strings.HasSuffix(name, "success") || strings.HasSuffix(name, "backends") || strings.Contains(line, `"current"`)) {
			show(strings.Replace(line, `instance="",`, "", 1))
		}
	}
	return err
}
