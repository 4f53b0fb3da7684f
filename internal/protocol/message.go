// Package protocol is the stdio protocol: its messages, and the side that serves an engine.
// docs/stdio-protocol.md is its specification.
package protocol

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/decodebench/decodebench/engine"
)

// Version is the newest version of the protocol. Each side names the newest that it speaks, and
// the older of the two is used.
const Version = 1

// maxLineBytes holds a prompt of several million tokens.
const maxLineBytes = 64 << 20

// The types of message. A request is answered by one of its own type, or by Error; Generate is
// answered by Steps first.
const (
	Hello    = "hello"
	Load     = "load"
	Tokenize = "tokenize"
	Frame    = "frame"
	Generate = "generate"
	Step     = "step"
	Error    = "error"
	// Resume is Generate from the engine's state. The other four are answered with a State.
	Resume  = "resume"
	Pin     = "pin"
	Reset   = "reset"
	Save    = "save"
	Restore = "restore"
	// Continue follows the first Step of a Generate that asked for a pause, and has no answer.
	// Without that pause, a fast engine that fills every core can be many steps on before the
	// runner is scheduled to see the first, and then seems faster than it is.
	Continue = "continue"
)

// The abilities that are not the name of a request. Pin covers Reset, and Save covers Restore.
const (
	Pause   = "pause" // it can wait for Continue
	Grammar = "grammar"
)

// A Message is one line. Which fields it uses depends on its type.
type Message struct {
	Type string `json:"type"`

	Protocol  int      `json:"protocol,omitempty"`
	Name      string   `json:"name,omitempty"`
	Version   string   `json:"version,omitempty"`
	Abilities []string `json:"abilities,omitempty"` // the optional requests that the engine takes

	Settings engine.Settings   `json:"settings,omitzero"`
	Details  map[string]string `json:"details,omitempty"`
	Warnings []string          `json:"warnings,omitempty"`
	Exact    bool              `json:"exact,omitempty"`

	Text     string       `json:"text,omitempty"`
	Thinking bool         `json:"thinking,omitempty"`
	Frame    engine.Frame `json:"frame,omitzero"`

	Request  engine.Request     `json:"request,omitzero"`
	Pause    bool               `json:"pause,omitempty"`
	IDs      []engine.Token     `json:"ids,omitempty"`
	Drafted  int                `json:"drafted,omitempty"`
	Accepted int                `json:"accepted,omitempty"`
	LogProbs [][]engine.LogProb `json:"logprobs,omitempty"`
	Result   engine.Result      `json:"result,omitzero"`

	Path  string       `json:"path,omitempty"`
	State engine.State `json:"state,omitzero"`

	Message     string `json:"message,omitempty"`
	Unsupported bool   `json:"unsupported,omitempty"`
}

// ErrMalformed is wrapped by the error for a line that is not a message.
var ErrMalformed = errors.New("not a protocol message")

// A Conn sends and receives messages.
type Conn struct {
	lines *bufio.Scanner
	out   io.Writer
	step  []byte
}

// NewConn returns a connection over a pair of streams.
func NewConn(in io.Reader, out io.Writer) *Conn {
	lines := bufio.NewScanner(in)
	lines.Buffer(make([]byte, 64<<10), maxLineBytes)
	return &Conn{lines: lines, out: out}
}

// Send writes a message.
func (c *Conn) Send(m Message) error { return json.NewEncoder(c.out).Encode(m) }

// SendStep writes a Step message without allocating, unless it has log-probabilities.
func (c *Conn) SendStep(d engine.Delivery) error {
	if d.LogProbs != nil {
		return c.Send(Message{Type: Step, IDs: d.IDs, Drafted: d.Drafted, Accepted: d.Accepted, LogProbs: d.LogProbs})
	}
	line := append(c.step[:0], `{"type":"step","ids":[`...)
	for i, id := range d.IDs {
		if i > 0 {
			line = append(line, ',')
		}
		line = strconv.AppendInt(line, int64(id), 10)
	}
	line = strconv.AppendInt(append(line, `],"drafted":`...), int64(d.Drafted), 10)
	line = strconv.AppendInt(append(line, `,"accepted":`...), int64(d.Accepted), 10)
	c.step = append(line, "}\n"...)
	_, err := c.out.Write(c.step)
	return err
}

// Receive reads the next message, or returns io.EOF.
func (c *Conn) Receive() (Message, error) {
	for c.lines.Scan() {
		line := bytes.TrimSpace(c.lines.Bytes())
		if len(line) == 0 {
			continue
		}
		var m Message
		if err := json.Unmarshal(line, &m); err != nil || m.Type == "" {
			return m, fmt.Errorf("%.80q is %w", line, ErrMalformed)
		}
		return m, nil
	}
	if err := c.lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return Message{}, fmt.Errorf("a line of over %d MiB is %w", maxLineBytes>>20, ErrMalformed)
	} else if err != nil {
		return Message{}, err
	}
	return Message{}, io.EOF
}
