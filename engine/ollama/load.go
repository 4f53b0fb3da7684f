package ollama

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/server"
)

const (
	generatePath = "/api/generate"
	// keepAlive, in seconds, outlasts the turns of other engines, yet frees a shared server if we are killed.
	keepAlive = 6 * 60 * 60
	// restoreTimeout allows for loading a large model again.
	restoreTimeout = 2 * time.Minute
	unloadTimeout  = 10 * time.Second
)

// loadOptions go with every request: Ollama loads the model again whenever they change.
type loadOptions struct {
	Context   int `json:"num_ctx,omitempty"`
	GPULayers int `json:"num_gpu"` // -1 is as many as fit
	Threads   int `json:"num_thread,omitempty"`
	// Draft is 0 to stop later versions from speculating unasked. Earlier ones ignore it.
	Draft *int `json:"draft_num_predict,omitempty"`
}

// A loadRequest loads a model for so many seconds, or unloads it with 0.
type loadRequest struct {
	Model     string       `json:"model"`
	KeepAlive float64      `json:"keep_alive"`
	Options   *loadOptions `json:"options,omitempty"`
	Stream    bool         `json:"stream"`
}

func (o *instance) load(ctx context.Context, s engine.Settings) error {
	if offered := libraries(o.Log()); wantsGPU(s) && offered != nil && !slices.Contains(offered, s.Backend) {
		return engine.Unsupported("this Ollama found no %s device, only %v; install a build and a driver for it, or use what it found", s.Backend, offered)
	}
	// A calibrated prompt may be a little longer than was planned.
	o.options = loadOptions{Context: s.Context + s.Context/50 + 64, GPULayers: -1, Threads: max(0, s.Threads), Draft: new(0)}
	if limit := o.model.limit; limit > 0 {
		if s.Context > limit {
			return engine.Mark(fmt.Errorf("a context of %d is beyond the model's %d; ask for less", s.Context, limit), engine.ErrTooLarge)
		}
		o.options.Context = min(o.options.Context, limit)
	}
	if s.Backend == cpu {
		o.options.GPULayers = 0
	}
	o.touched = true
	if wantsGPU(s) && o.found != nil && o.found.SizeVRAM == 0 { // or that copy on the CPU would serve
		if err := o.unload(ctx); err != nil {
			return err
		}
	}
	if err := o.Post(ctx, generatePath, loadRequest{Model: o.model.name, KeepAlive: keepAlive, Options: &o.options}, nil); err != nil {
		return o.refusal(err)
	}
	loaded, err := o.resident(ctx)
	if err != nil {
		return err
	}
	if loaded == nil {
		return errors.New("the model left Ollama's memory as soon as it was loaded; stop the server's other clients")
	}
	o.loaded = *loaded
	return nil
}

// resident returns the model as it is loaded now, or nil.
func (o *instance) resident(ctx context.Context) (*resident, error) {
	loaded, err := o.list(ctx, "/api/ps")
	return find(loaded, o.model.name), err
}

// refusal adds a remedy to Ollama's reason for not loading a model.
func (o *instance) refusal(err error) error {
	switch {
	case !server.Refused(err):
		return err
	case errors.Is(err, engine.ErrTooLarge):
		return fmt.Errorf("the model does not fit in Ollama: %w; use a shorter context or a smaller model", err)
	case o.file != nil && o.file.hasMTP:
		return fmt.Errorf("the model has an MTP layer, and Ollama refused it: %w; give --model a file without one, or use llama.cpp", err)
	}
	return fmt.Errorf("the model was refused by Ollama: %w; try another model, or a newer Ollama", err)
}

// unload waits for the model to go, since Ollama answers before it has.
func (o *instance) unload(ctx context.Context) error {
	if err := o.Post(ctx, generatePath, loadRequest{Model: o.model.name}, nil); err != nil {
		return err
	}
	for began := time.Now(); time.Since(began) < unloadTimeout; time.Sleep(20 * time.Millisecond) {
		if loaded, err := o.resident(ctx); loaded == nil {
			return err
		}
	}
	return fmt.Errorf("%s stays loaded in Ollama; stop the server's other clients", o.model.name)
}

// restore undoes load as far as /api/ps told: the context, CPU or GPU, and the time left.
func (o *instance) restore() error {
	ctx, cancel := context.WithTimeout(context.Background(), restoreTimeout)
	defer cancel()
	if err := o.unload(ctx); err != nil || o.found == nil {
		return err
	}
	request := loadRequest{Model: o.model.name, KeepAlive: time.Until(o.found.Expires).Seconds(), Options: &loadOptions{Context: o.found.Context}}
	if request.KeepAlive <= 0 {
		return nil
	}
	if o.found.Expires.After(time.Now().AddDate(100, 0, 0)) { // how Ollama writes "for ever"
		request.KeepAlive = -1
	}
	if o.found.SizeVRAM > 0 {
		request.Options.GPULayers = -1
	}
	return o.Post(ctx, generatePath, request, nil)
}
