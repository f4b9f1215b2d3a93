package daemon

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"

	"driftless/daemon/config"
	"driftless/daemon/reconcile"
	"driftless/internal/redact"
	"driftless/internal/stack"
	"driftless/internal/wake"
	"driftless/planner"
	"driftless/planner/versions"
	"driftless/sources"
)

// reload reads the configuration again, and takes all of it or none.
func (d *Daemon) reload() {
	old := d.config()
	if old.Path == "" {
		return
	}
	cfg, err := config.Load(old.Path)
	if err == nil {
		err = restartNeeded(old, cfg)
	}
	if err == nil {
		err = d.configure(cfg)
	}
	d.mu.Lock()
	d.configFault = err
	d.mu.Unlock()
	if err != nil {
		d.log.Error("the configuration was refused, and the last good one stays", d.fault(err))
	} else {
		d.log.Info("the configuration was reloaded")
	}
	d.metrics.Reload(err)
}

func restartNeeded(old, cfg *config.Config) error {
	for key, changed := range map[string]bool{
		"data_dir": old.DataDir != cfg.DataDir, "listen": old.Listen != cfg.Listen,
		"metrics_listen": old.MetricsListen != cfg.MetricsListen, "whether there is a tls block": (old.TLS == nil) != (cfg.TLS == nil),
	} {
		if changed {
			return fmt.Errorf("%s: %s can change only with a restart", cfg.Path, key)
		}
	}
	return nil
}

// configure prepares all that can fail before it changes anything.
func (d *Daemon) configure(cfg *config.Config) error {
	d.reloading.Lock()
	defer d.reloading.Unlock()
	tools := d.newTools(cfg)
	next, opened, err := d.openSources(cfg)
	if err != nil {
		return err
	}
	// Loading has checked what these two can refuse.
	if err := errors.Join(d.backups.Configure(cfg.Backups.Config), d.outbox.Configure(cfg.PublicURL, cfg.Notify)); err != nil {
		return err
	}

	d.mu.Lock()
	d.tools.Store(tools)
	d.queue.workers = workers(cfg.Workers)
	d.swapSources(next)
	serving := d.serving != nil
	d.mu.Unlock()
	if !serving {
		return nil
	}
	for _, src := range opened {
		d.loadCached(src)
	}

	defer d.flush() // A failure is logged, and tried again.
	d.mu.Lock()
	defer d.mu.Unlock()
	d.untrackOrphans()
	for _, e := range d.matching(nil) {
		d.reconsider(e, stack.TriggerConfig)
	}
	for _, src := range opened {
		d.follow(src)
	}
	close(d.reloaded)
	d.reloaded = make(chan struct{})
	d.dispatch()
	return nil
}

func (d *Daemon) newTools(cfg *config.Config) *reconcile.Tools {
	tools := &reconcile.Tools{
		Config: cfg, Backups: d.backups, Metrics: d.metrics, Secrets: &redact.Redactor{},
		Site: planner.Site{
			Layout: d.layout, EngineDirs: cfg.Engine.Dirs, PluginDirs: cfg.Engine.PluginDirs, CLIConfig: cfg.Engine.CLIConfig,
			Accelerate: cfg.Engine.Accelerate, Environ: os.Environ(), Inherit: cfg.InheritEnv,
		},
		Engines: versions.New(engineConfig(cfg)), Launcher: d.launcher,
	}
	tools.Secrets.Add(cfg.Secrets()...)
	return tools
}

func engineConfig(cfg *config.Config) versions.Config {
	return versions.Config{
		Dirs: cfg.Engine.Dirs, CacheDir: filepath.Join(cfg.DataDir, "engines"),
		Download: cfg.Engine.Download, Mirror: cfg.Engine.Mirror, MirrorKey: cfg.Engine.MirrorKey,
	}
}

// openSources returns every source of a configuration, and those among them that are new or changed.
func (d *Daemon) openSources(cfg *config.Config) (all map[string]*source, opened []*source, err error) {
	all = map[string]*source{}
	for _, wanted := range cfg.Sources {
		d.mu.Lock()
		old := d.sources[wanted.Name]
		d.mu.Unlock()
		if old != nil && sameSource(old.cfg, wanted) && d.config().PublicURL == cfg.PublicURL {
			all[wanted.Name] = old
			continue
		}
		src := &source{cfg: wanted, fetching: make(chan struct{}, 1), poked: wake.New()}
		if src.handle, err = sources.Open(wanted.Config, d.sourceDir(wanted.Name)); err == nil {
			src.reviewer, err = d.newReviewer(src, cfg.PublicURL)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("source %s: %w", wanted.Name, err)
		}
		all[wanted.Name], opened = src, append(opened, src)
	}
	return all, opened, nil
}

func (d *Daemon) sourceDir(name string) string {
	return filepath.Join(string(d.layout), "sources", stack.ID(name).Slug())
}

func sameSource(a, b config.Source) bool {
	same := a.Defaults.Digest() == b.Defaults.Digest()
	a.Defaults = b.Defaults
	return same && reflect.DeepEqual(a, b)
}

func (d *Daemon) swapSources(next map[string]*source) {
	for name, old := range d.sources {
		src := next[name]
		if src == old {
			continue
		}
		if old.stop != nil {
			old.stop()
		}
		if src == nil {
			d.metrics.DropSource(name)
			continue
		}
		src.fetching, src.revision, src.origin, src.fetched = old.fetching, old.revision, old.origin, old.fetched
	}
	d.sources = next
}
