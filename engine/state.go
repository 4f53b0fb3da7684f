package engine

import "context"

// An engine's state is the tokens of its last prompt and of all the reply, the last one too, with
// whatever it has computed from them.

// A Continuer is an [Engine] that can go on from its state.
type Continuer interface {
	// Continue is Generate with the state's tokens before the prompt. With an empty prompt it goes on
	// with the last reply, exactly as a higher MaxTokens would have: not at all if that has ended.
	Continue(ctx context.Context, request Request, deliver func(Delivery)) (Result, error)
}

// A Pinner is an [Engine] that can return to an earlier state.
type Pinner interface {
	// Pin marks the state. The mark lasts until another is made, or until a prompt or a restored
	// state does not begin with its tokens.
	Pin(ctx context.Context) (State, error)
	// Reset returns to the mark, and keeps it.
	Reset(ctx context.Context) (State, error)
}

// A Saver is an [Engine] that can keep its state in a file, directly in [Settings.StateFolder].
type Saver interface {
	Save(ctx context.Context, path string) (State, error)
	Restore(ctx context.Context, path string) (State, error)
}

// A State is the size of an engine's state.
type State struct {
	Tokens int   `json:"tokens"`
	Bytes  int64 `json:"bytes,omitempty"` // of its file
}
