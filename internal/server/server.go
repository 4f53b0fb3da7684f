// Package server is what the adapters of HTTP engines share: starting a server or attaching to
// one, calling it, and reading its streams. No error from here has a credential in it.
package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/proc"
	"github.com/decodebench/decodebench/internal/redact"
)

const (
	// keyVariable holds the API key for any kind of server.
	keyVariable  = "DECODEBENCH_API_KEY"
	pollInterval = 40 * time.Millisecond
)

// A Recipe is how an adapter starts and recognises its kind of server.
type Recipe struct {
	// Args and Env follow the target's own when the target has a command and no URL. They carry
	// the settings, and would serve a user as well.
	Args, Env []string
	// Harness and HarnessEnv follow those, and are for decodebench alone: above all, to listen on
	// 127.0.0.1 at {port}.
	Harness, HarnessEnv []string
	// Ready is a path that answers 200 once the server can work.
	Ready string
	// KeyVariables name this kind of server's usual variables for an API key.
	KeyVariables []string
}

// A Server is a running engine. It is an [engine.Process], whose methods are unsupported unless
// the process is ours.
type Server struct {
	base     *url.URL
	key      string
	secrets  []string
	client   *http.Client
	process  *proc.Process // nil if attached
	command  string
	unfilled engine.Target
	asked    engine.Settings
}

// Open starts the target or attaches to it, and returns once it is ready. Only ctx bounds the wait.
func Open(ctx context.Context, target engine.Target, settings engine.Settings, recipe Recipe) (*Server, error) {
	s := &Server{unfilled: target, asked: settings, client: newClient()}
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	target = Fill(target, settings, port)
	if target.URL == "" && len(target.Command) > 0 {
		harness := Fill(engine.Target{Command: recipe.Harness, Env: recipe.HarnessEnv}, settings, port)
		target.Command, target.Env = slices.Concat(target.Command, recipe.Args), slices.Concat(recipe.Env, target.Env)
		s.command = shellLine(target)
		target = engine.Target{Command: slices.Concat(target.Command, harness.Command), Env: slices.Concat(target.Env, harness.Env), URL: "http://127.0.0.1:" + port}
	} else if len(target.Command) > 0 {
		s.command = shellLine(target)
	}
	if err := s.address(target, recipe); err != nil {
		return nil, err
	}
	if err := s.connect(ctx, target, recipe.Ready); err != nil {
		_ = s.Close() // it never fails
		return nil, err
	}
	return s, nil
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", fmt.Errorf("no loopback port is free: %w", err)
	}
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), listener.Close()
}

func shellLine(target engine.Target) string {
	var words []string
	for _, variable := range target.Env {
		name, value, _ := strings.Cut(variable, "=")
		words = append(words, name+"="+shellquote.Join(value))
	}
	return strings.Join(append(words, shellquote.Join(target.Command...)), " ")
}

// address finds the base URL and the key. The URL may end in /v1, as OpenAI's clients have it.
func (s *Server) address(target engine.Target, recipe Recipe) (err error) {
	s.secrets = redact.Secrets(shellLine(target), target.URL)
	if s.base, err = url.Parse(target.URL); err != nil || s.base.Host == "" || s.base.Scheme != "http" && s.base.Scheme != "https" {
		return errors.New("the engine's URL is malformed; write it like http://127.0.0.1:8080")
	}
	s.base.Path = strings.TrimSuffix(strings.TrimRight(s.base.Path, "/"), "/v1")
	for _, name := range append([]string{keyVariable}, recipe.KeyVariables...) {
		if s.key == "" {
			s.key = strings.TrimSpace(os.Getenv(name))
		}
		for _, variable := range target.Env {
			if value, ok := strings.CutPrefix(variable, name+"="); ok {
				s.key = value
			}
		}
	}
	if key, given := Argument(target.Command, "--api-key"); given {
		s.key, _, _ = strings.Cut(key, ",") // some servers take several
	}
	s.secrets = append(s.secrets, s.key)
	return nil
}

// Argument returns the value that the last of some flags has in a command, and whether one is there.
func Argument(command []string, flags ...string) (value string, given bool) {
	for i, word := range command {
		if flag, rest, joined := strings.Cut(word, "="); slices.Contains(flags, flag) {
			if value, given = rest, true; !joined && i+1 < len(command) {
				value = command[i+1]
			}
		}
	}
	return value, given
}

func (s *Server) connect(ctx context.Context, target engine.Target, ready string) (err error) {
	if len(target.Command) > 0 {
		if _, err := s.Text(ctx, ready); err == nil {
			return fmt.Errorf("a server already answers at %s, and would be measured in place of the one to start; stop it, or use {port}", s.base.Host)
		}
		if s.process, err = proc.StartServer(target.Command, target.Env...); err != nil {
			return s.clean(fmt.Errorf("the engine did not start: %w; check its command", err))
		}
	}
	for {
		var refusal *StatusError
		switch _, err := s.call(ctx, http.MethodGet, ready, nil); {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case errors.As(err, &refusal) && refusal.Code != http.StatusServiceUnavailable && (s.process == nil || refusal.Code < 500),
			refusal == nil && s.process == nil:
			return s.explain(ctx, err)
		}
		select {
		case <-s.exited():
			return Classify(s.clean(fmt.Errorf("the engine ended while it loaded (%s)", s.process.Obituary())))
		case <-time.After(pollInterval):
		}
	}
}

// Classify marks an engine's error as [engine.ErrTooLarge] if it tells of memory running out.
func Classify(err error) error {
	if proc.SuggestsNoMemory(err.Error()) {
		return engine.Mark(err, engine.ErrTooLarge)
	}
	return err
}
