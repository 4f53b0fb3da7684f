package pacedserver

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"
)

// A reply is one stream.
type reply struct {
	Server
	request request
	w       http.ResponseWriter
	left    <-chan struct{} // closed when the client leaves
	arrived time.Time
	sent    int // tokens
}

func (r *reply) stream() {
	r.w.Header().Set("Content-Type", "text/event-stream")
	total, fault := r.request.MaxTokens, NoFault
	if r.Fault != NoFault && total > r.FaultAfter && r.request.promptTokens() >= r.FaultFrom {
		total, fault = r.FaultAfter, r.Fault
	}
	if !r.EarlyRole && !r.await(1) {
		return
	}
	r.chunk(object{"role": "assistant", "content": ""}, nil)
	random, perChunk := rand.New(rand.NewPCG(r.request.Seed, 0)), max(1, r.TokensPerChunk)
	for r.sent < total {
		end := min(total, r.sent+perChunk*max(1, r.ChunksPerBurst))
		if !r.await(end) {
			return
		}
		for r.sent < end {
			field, text := "content", ""
			if r.sent < r.Reasoning {
				field = "reasoning_content"
			}
			for range min(perChunk, end-r.sent) {
				text += fmt.Sprintf(" %03x", random.IntN(1<<12))
				r.sent++
			}
			r.chunk(object{field: text}, nil)
		}
	}
	r.end(fault)
}

// await sends what is written, and waits until a token is ready. The deadlines are absolute, so one
// late wake-up does not delay the rest. It reports whether the client is still there.
func (r *reply) await(token int) bool {
	r.flush()
	select {
	case <-r.left:
		return false
	case <-time.After(time.Until(r.arrived.Add(r.Prefill + time.Duration(token-1)*r.PerToken))):
		return true
	}
}

func (r *reply) end(fault Fault) {
	r.flush()
	reason := "length"
	switch fault {
	case Hang:
		<-r.left
		return
	case Cut:
		panic(http.ErrAbortHandler)
	case Garbage:
		fmt.Fprintf(r.w, "data: <html>\n\n")
	case EarlyStop:
		reason = "stop"
	}
	r.chunk(object{}, reason)
	if r.Usage != NoUsage && r.request.Options.Usage {
		r.event(object{"choices": []object{}, "usage": r.usage()})
	}
	fmt.Fprintf(r.w, "data: [DONE]\n\n")
}

func (r *reply) chunk(delta object, finish any) {
	event := object{"choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}}}
	if r.Usage == ContinuousUsage && r.request.Options.Continuous {
		event["usage"] = r.usage()
	}
	r.event(event)
}

func (r *reply) usage() object {
	return object{"prompt_tokens": r.request.promptTokens(), "completion_tokens": r.sent}
}

func (r *reply) event(event object) {
	data, _ := json.Marshal(event) // it holds only strings and numbers
	fmt.Fprintf(r.w, "data: %s\n\n", data)
}

func (r *reply) flush() { _ = http.NewResponseController(r.w).Flush() } // left tells of a failure
