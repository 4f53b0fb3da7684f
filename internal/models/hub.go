package models

import (
	"context"
	"fmt"
	"time"

	"github.com/decodebench/decodebench/internal/hub"
	"github.com/decodebench/decodebench/internal/progress"
	"github.com/decodebench/decodebench/internal/units"
)

// pull downloads hf:OWNER/REPO[:QUANT], unless it is in the hub's cache.
func pull(ctx context.Context, spec string, notify progress.Reporter) (Model, error) {
	display, start := notify.Begin(), time.Now()
	var first hub.Progress // of the current file, which may have been resumed
	var fileStart time.Time
	pulled, err := hub.Pull(ctx, spec, func(p hub.Progress) {
		if p.File != first.File {
			first, fileStart = p, time.Now()
		}
		var left time.Duration
		if gained := p.Done - first.Done; gained > 0 {
			left = time.Duration(float64(time.Since(fileStart)) * float64(p.Total-p.Done) / float64(gained))
		}
		display.Show(fmt.Sprintf("downloading %s: %s of %s", p.File, units.Bytes(p.Done), units.Bytes(p.Total)), time.Since(start), left)
	})
	if display.Close(); err != nil {
		return Model{}, err
	}
	notify.Tell(fmt.Sprintf("Using %s at revision %.12s", pulled.Name, pulled.Revision))
	model, err := read(pulled.Name, pulled.Paths[0])
	model.Revision = pulled.Revision
	return model, err
}
