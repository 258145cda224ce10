// Command app stands for a tenant's application on the real node. It answers each
// request with its name. Without a name it only waits, as a pod's sandbox does.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net/http"
	"os/signal"
	"syscall"
	"time"
)

func main() {
	name := flag.String("name", "", "what to answer")
	start := flag.Duration("start", 0, "how long to refuse connections at first")
	drain := flag.Duration("drain", 0, "how long to go on answering after SIGTERM")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	if *name != "" {
		server := &http.Server{Addr: ":8080"}
		http.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, *name) })
		// The process stays, since the kubelet would start it again.
		http.HandleFunc("/crash", func(http.ResponseWriter, *http.Request) { _ = server.Close() })
		time.AfterFunc(*start, func() { log.Print(server.ListenAndServe()) })
	}
	<-ctx.Done()
	time.Sleep(*drain)
}
