package proc

import (
	"context"
	"fmt"
)

// Output runs a command to its end, and returns what it printed on both streams. If that is a
// failure, the error has the telling lines.
func Output(ctx context.Context, command []string, env ...string) (string, error) {
	p, err := StartServer(command, env...)
	if err != nil {
		return "", err
	}
	defer p.Stop()
	select {
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case <-p.exited:
	}
	if !p.Succeeded() {
		return p.Log(), fmt.Errorf("%s", p.Obituary())
	}
	return p.Log(), nil
}
