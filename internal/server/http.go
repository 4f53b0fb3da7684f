package server

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// maxBodyBytes bounds a reply, and one event of a stream, either of which may echo a long prompt.
const maxBodyBytes = 64 << 20

// newClient follows no redirect, so that a key goes only to the host that the user named. It keeps
// no connection either: a server that was suspended closes an idle one just as it is used again.
func newClient() *http.Client {
	return &http.Client{
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, DisableCompression: true, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// send returns a response with status 200, or an error that has yet to be explained.
func (s *Server) send(ctx context.Context, method, path string, body any) (*http.Response, error) {
	content, isRaw := body.(io.Reader)
	if body != nil && !isRaw {
		data, err := json.Marshal(body)
		if err != nil {
			return nil, err
		}
		content = bytes.NewReader(data)
	}
	route, query, hasQuery := strings.Cut(path, "?")
	address := s.base.JoinPath(route)
	if hasQuery {
		address.RawQuery = query
	}
	request, err := http.NewRequestWithContext(ctx, method, address.String(), content)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if s.key != "" && s.base.User == nil {
		request.Header.Set("Authorization", "Bearer "+s.key)
	}
	response, err := s.client.Do(request)
	if err != nil || response.StatusCode/100 == 2 {
		return response, err
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(response.Body, 1<<16)) // the status alone will do
	return nil, &StatusError{Code: response.StatusCode, Path: path, Message: s.hide(messageIn(text))}
}

func (s *Server) call(ctx context.Context, method, path string, body any) ([]byte, error) {
	response, err := s.send(ctx, method, path, body)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(io.LimitReader(response.Body, maxBodyBytes))
}

// Text returns the body of a GET.
func (s *Server) Text(ctx context.Context, path string) (string, error) {
	data, err := s.call(ctx, http.MethodGet, path, nil)
	return string(data), s.explain(ctx, err)
}

// Get decodes the JSON of a GET into reply.
func (s *Server) Get(ctx context.Context, path string, reply any) error {
	return s.Do(ctx, http.MethodGet, path, nil, reply)
}

// Post sends request as JSON, and decodes the answer into reply.
func (s *Server) Post(ctx context.Context, path string, request, reply any) error {
	return s.Do(ctx, http.MethodPost, path, request, reply)
}

// Do makes any request. One that is an io.Reader is sent as it is, and a nil reply is not decoded.
func (s *Server) Do(ctx context.Context, method, path string, request, reply any) error {
	data, err := s.call(ctx, method, path, request)
	if err == nil && reply != nil && json.Unmarshal(data, reply) != nil {
		return s.clean(fmt.Errorf("%s answered %.80q, which is not the JSON expected; check the kind of engine", path, s.hide(string(data))))
	}
	return s.explain(ctx, err)
}

// Stream posts request, and decodes each server-sent event or JSON line of the answer into a new
// Event for handle, as soon as it arrives. An event that reports an error is returned as a
// *StatusError. The caller checks that the stream was whole, with Broken.
func Stream[Event any](ctx context.Context, s *Server, path string, request any, handle func(*Event) error) error {
	response, err := s.send(ctx, http.MethodPost, path, request)
	if err != nil {
		return s.explain(ctx, err)
	}
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	lines.Buffer(make([]byte, 16<<10), maxBodyBytes)
	for lines.Scan() && ctx.Err() == nil {
		data, isError := payload(lines.Bytes())
		switch event := new(Event); {
		case len(data) == 0:
		case string(data) == "[DONE]":
			return nil
		case isError || reportsError(data):
			return s.explain(ctx, &StatusError{Code: http.StatusInternalServerError, Path: path, Message: s.hide(messageIn(data))})
		case json.Unmarshal(data, event) != nil:
			return s.Broken(ctx, fmt.Sprintf("%.80q is not an event", s.hide(string(data))))
		default:
			if err := handle(event); err != nil {
				return err
			}
		}
	}
	if err := errors.Join(lines.Err(), ctx.Err()); err != nil {
		return s.Broken(ctx, err.Error())
	}
	return nil
}

// payload returns a line's JSON, or nothing for a comment or another field of an event.
func payload(line []byte) (data []byte, isError bool) {
	line = bytes.TrimSpace(line)
	field, rest, _ := bytes.Cut(line, []byte(":"))
	switch string(field) {
	case "data":
		return bytes.TrimSpace(rest), false
	case "error": // as older llama.cpp builds send it
		return bytes.TrimSpace(rest), true
	case "", "event", "id", "retry":
		return nil, false
	}
	return line, false
}

func reportsError(data []byte) bool {
	var event struct {
		Error  any
		Object string
	}
	return bytes.Contains(data, []byte(`"error"`)) && json.Unmarshal(data, &event) == nil && (event.Error != nil || event.Object == "error")
}
