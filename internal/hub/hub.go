// Package hub downloads GGUF models from Hugging Face into the cache that huggingface_hub uses.
package hub

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// A Model is a GGUF model whose files are all in the cache.
type Model struct {
	Name     string   // hf:OWNER/REPO:QUANT, with the quant resolved
	Paths    []string // of every part, in order, under their real names in the snapshot folder
	Revision string   // the commit hash
}

// Progress says how many bytes of one file have arrived. Done falls if a download starts again.
type Progress struct {
	File        string // its path in the repository
	Done, Total int64
}

// Pull returns the model that spec names as hf:OWNER/REPO[:QUANT], downloading what the cache
// lacks. If the hub cannot be reached, it chooses among the models in the cache.
//
// observe may be nil. It is called on the caller's goroutine about ten times a second during a
// download, and not at all for a file that was already cached. Errors are one line and hold no
// secrets.
func Pull(ctx context.Context, spec string, observe func(Progress)) (Model, error) {
	s, err := readSettings()
	if err != nil {
		return Model{}, err
	}
	return s.pull(ctx, spec, observe)
}

func (s settings) pull(ctx context.Context, spec string, observe func(Progress)) (Model, error) {
	repo, quant, err := parseSpec(spec)
	if err != nil {
		return Model{}, err
	}
	p := newPuller(s, repo, observe)
	defer p.http.CloseIdleConnections()
	m, err := p.resolve(ctx, quant)
	switch {
	case err == nil:
		return m, nil
	case ctx.Err() != nil:
		return Model{}, ctx.Err()
	}
	return Model{}, oneLine{fmt.Errorf("%s: %w", spec, err)}
}

// A puller brings files of one repository into the cache.
type puller struct {
	*client
	cache   cache
	observe func(Progress)
}

func newPuller(s settings, repo string, observe func(Progress)) puller {
	if observe == nil {
		observe = func(Progress) {}
	}
	return puller{newClient(s, repo), cache{s.cacheRoot, repo}, observe}
}

// cachedPatience is how long the hub has to list a repository when the cache could answer.
const cachedPatience = 10 * time.Second

func (p puller) resolve(ctx context.Context, quant string) (Model, error) {
	held := p.cache.variants()
	cached, err := held.choose(quant)
	isCached := err == nil
	if p.offline {
		if !isCached {
			return Model{}, fmt.Errorf("HF_HUB_OFFLINE is set and %s; unset it to download the model", p.cache.lacks(held))
		}
		return p.model(held, cached), nil
	}

	var files []file
	if isCached {
		brief, cancel := context.WithTimeout(ctx, cachedPatience)
		defer cancel()
		if files, err = p.list(brief); ctx.Err() == nil && errors.As(err, new(transient)) {
			return p.model(held, cached), nil
		}
	} else {
		err = p.retry(ctx, func() (advanced bool, err error) {
			files, err = p.list(ctx)
			return false, err
		})
		if errors.As(err, new(transient)) {
			return Model{}, fmt.Errorf("%s, and %w", p.cache.lacks(held), err)
		}
	}
	var m Model
	if err == nil {
		m, err = p.fetchModel(ctx, files, quant)
	}
	if err != nil && isCached {
		err = fmt.Errorf("%w; or set HF_HUB_OFFLINE=1 to use the cached %s", err, held.name(cached))
	}
	return m, err
}

func (p puller) fetchModel(ctx context.Context, files []file, quant string) (Model, error) {
	offered := group(files)
	v, err := offered.choose(quant)
	if err != nil {
		return Model{}, err
	}
	if err := p.fetch(ctx, v.parts); err != nil {
		return Model{}, err
	}
	return p.model(offered, v), nil
}

func (p puller) model(among variants, v variant) Model {
	m := Model{Name: prefix + p.repo + ":" + among.name(v), Revision: v.parts[0].revision}
	for _, f := range v.parts {
		m.Paths = append(m.Paths, p.cache.snapshot(f))
	}
	return m
}
