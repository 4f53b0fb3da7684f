package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/redact"
)

// dyingTime is how long after a lost connection the server's end still counts as its cause.
const dyingTime = 500 * time.Millisecond

var beyondContext = regexp.MustCompile(`(?i)exceed\w*.{0,30}context|maximum (context|model) length|longer than the model|context (length|size|window).{0,30}exceed`)

// A StatusError is a server's refusal.
type StatusError struct {
	Code          int
	Path, Message string
}

func (e *StatusError) Error() string {
	text := fmt.Sprintf("%s answered %d %.300q", e.Path, e.Code, e.Message)
	switch {
	case e.Code == http.StatusUnauthorized || e.Code == http.StatusForbidden:
		return text + "; put the server's API key in " + keyVariable
	case e.Code/100 == 3:
		return fmt.Sprintf("%s answered %d, and redirects are not followed; give the final URL", e.Path, e.Code)
	case e.Code == http.StatusNotFound:
		return text + "; check the URL, the model's name and the kind of engine"
	}
	return text
}

// Refused reports whether err is a server's answer, rather than a failure to get one.
func Refused(err error) bool { return errors.As(err, new(*StatusError)) }

// RefusedItsOutput reports whether err is llama-server's refusal of text that its own model wrote,
// as happens when that is not UTF-8.
func RefusedItsOutput(err error) bool {
	return Refused(err) && strings.Contains(err.Error(), "Failed to parse input")
}

// messageIn finds the message in the shapes of error that servers send.
func messageIn(body []byte) string {
	var flat struct{ Error, Message, Detail any }
	var nested struct{ Error struct{ Message string } }
	_, _ = json.Unmarshal(body, &flat), json.Unmarshal(body, &nested) // whichever fits
	text := func(v any) string { s, _ := v.(string); return s }
	return cmp.Or(nested.Error.Message, text(flat.Error), text(flat.Message), text(flat.Detail), strings.TrimSpace(string(body)))
}

// Broken returns the error for a stream that was cut or made no sense, or for the crash behind that.
func (s *Server) Broken(ctx context.Context, how string) error {
	return s.explain(ctx, fmt.Errorf("the engine's stream is broken (%s); see its log", how))
}

// explain turns a failed call into an error that names the cause.
func (s *Server) explain(ctx context.Context, err error) error {
	var failed *url.Error
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case Refused(err) && beyondContext.MatchString(err.Error()):
		return engine.Mark(err, engine.ErrTooLarge)
	case Refused(err):
		return Classify(err)
	case errors.As(err, &failed):
		err = fmt.Errorf("no answer from %s: %w; check that the server is running there", s.base.Host, failed.Err)
	}
	if s.process != nil {
		select {
		case <-s.exited():
			return Classify(s.clean(fmt.Errorf("the engine ended (%s)", s.process.Obituary())))
		case <-time.After(dyingTime):
		}
	}
	return s.clean(err)
}

func (s *Server) hide(text string) string { return redact.Text(text, s.secrets...) }

func (s *Server) clean(err error) error { return errors.New(s.hide(err.Error())) }
