package daemon

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"go.uber.org/zap"

	"driftless/daemon/access"
	"driftless/daemon/api"
	"driftless/daemon/web"
	"driftless/planner/kube"
	"driftless/sources/webhook"
)

// servers are the daemon's listeners: the socket, and those that the configuration asks for.
type servers struct {
	all     map[*http.Server]net.Listener
	address string
	failed  chan error
}

func (d *Daemon) listen() (_ *servers, err error) {
	cfg := d.config()
	s := &servers{all: map[*http.Server]net.Listener{}, failed: make(chan error, 1)}
	add := func(listener net.Listener, handler http.Handler) {
		errorLog, _ := zap.NewStdLogAt(d.log, zap.DebugLevel) // The level is valid.
		s.all[&http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, ErrorLog: errorLog}] = listener
	}
	defer func() {
		if err != nil {
			s.close()
		}
	}()
	if listener, err := d.listenTCP("listen", cfg.Listen); err != nil {
		return nil, err
	} else if listener != nil {
		if s.address = listener.Addr().String(); cfg.TLS != nil {
			listener = tls.NewListener(listener, &tls.Config{GetCertificate: d.certificate, NextProtos: []string{"h2", "http/1.1"}})
		}
		add(listener, d.publicRoutes())
	}
	if listener, err := d.listenTCP("metrics_listen", cfg.MetricsListen); err != nil {
		return nil, err
	} else if listener != nil {
		routes := d.healthRoutes()
		routes.Handle("GET /metrics", d.metrics.Handler())
		add(listener, routes)
	}
	socket, err := api.Listen(cfg.Socket())
	if err != nil {
		return nil, err
	}
	add(socket, api.Local(api.Handler(d)))
	return s, nil
}

// listenTCP returns nil for a listener that is turned off. With no configuration file there is no
// key to change, and nothing but health and metrics to serve, so an address in use is passed over.
func (d *Daemon) listenTCP(key, address string) (net.Listener, error) {
	if address == "" {
		return nil, nil
	}
	listener, err := net.Listen("tcp", address)
	switch {
	case err == nil:
		return listener, nil
	case d.config().Path == "":
		d.log.Warn("going on without a listener", d.fault(err))
		return nil, nil
	}
	return nil, fmt.Errorf("%w; free the address, or change %s", err, key)
}

// certificate is read from the current configuration, so that a renewed one needs no restart.
func (d *Daemon) certificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	pem := d.config().TLS
	pair, err := tls.X509KeyPair([]byte(pem.Cert), []byte(pem.Key))
	return &pair, err
}

func (d *Daemon) healthRoutes() *http.ServeMux {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	routes.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if err := d.unready(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return routes
}

func (d *Daemon) publicRoutes() http.Handler {
	routes := d.healthRoutes()
	routes.Handle("POST /hooks/{source}", d.metrics.CountWebhooks(webhook.Handler(d.webhookSecret, d.poke)))
	routes.HandleFunc("/hooks/", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "a webhook is a POST to /hooks/SOURCE", http.StatusNotFound)
	})
	routes.Handle(kube.Prefix, d.launcher.Handler())
	routes.Handle("/", web.Handler(d, access.New(d.config)))
	return routes
}

func (d *Daemon) webhookSecret(name string) (string, bool) {
	for _, src := range d.config().Sources {
		if src.Name == name {
			return src.WebhookSecret, true
		}
	}
	return "", false
}

func (d *Daemon) poke(name string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if src := d.sources[name]; src != nil {
		src.poke()
	}
}

func (s *servers) serve() {
	for server, listener := range s.all {
		go func() {
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				select {
				case s.failed <- err:
				default:
				}
			}
		}()
	}
}

// close gives answers that are on their way a moment, and then cuts off the streams.
func (s *servers) close() {
	ctx, stop := context.WithTimeout(context.Background(), time.Second)
	defer stop()
	for server, listener := range s.all {
		if server.Shutdown(ctx) != nil {
			server.Close()
		}
		listener.Close()
	}
}
