package main

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

// reflector compares a whole idle pass with what client-go takes only to read the same three
// collections. Its Reflector streams them, which is its default.
func (b *bench) reflector(ctx context.Context) error {
	config := rest.CopyConfig(b.binary.Config)
	config.DisableCompression = true
	config.ContentType = runtime.ContentTypeProtobuf
	config.NextProtos = []string{"http/1.1"}
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	var samples []time.Duration
	for range 5 {
		reading, stop := context.WithTimeout(ctx, time.Minute)
		start := time.Now()
		stores := []filledStore{
			startReflector(reading, client.CoreV1().RESTClient(), "services", &corev1.Service{}),
			startReflector(reading, client.DiscoveryV1().RESTClient(), "endpointslices", &discoveryv1.EndpointSlice{}),
			startReflector(reading, client.NetworkingV1().RESTClient(), "ingresses", &networkingv1.Ingress{}),
		}
		for _, store := range stores {
			<-store.filled.Done()
		}
		samples = append(samples, time.Since(start))
		err := reading.Err()
		stop()
		if err != nil {
			return err
		}
	}
	b.printRatio("client-go's Reflectors read the 10,000, and decide nothing", percentile(samples, 50), "a whole pass", b.spread, 0)
	return nil
}

// filledStore drops the first list, and says when that is complete.
type filledStore struct {
	cache.Store
	filled context.Context
	done   context.CancelFunc
}

func (s filledStore) Replace([]any, string) error {
	s.done()
	return nil
}

func startReflector(ctx context.Context, client rest.Interface, resource string, object runtime.Object) filledStore {
	store := filledStore{Store: cache.NewStore(cache.MetaNamespaceKeyFunc)}
	store.filled, store.done = context.WithCancel(ctx)
	lister := cache.NewListWatchFromClient(client, resource, metav1.NamespaceAll, fields.Everything())
	go cache.NewReflector(lister, object, store, 0).RunWithContext(ctx)
	return store
}
