package workloads

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/decodebench/decodebench/engine"
)

// maxTaskTokens bounds the part of a prompt that each sample must prefill again.
const maxTaskTokens = 1024

// Options say which prompts are wanted.
type Options struct {
	Longest  int    // the longest context
	Seed     uint32 // orders the tasks and makes the filler
	Thinking bool
}

// Prompts is a workload in one model's tokens.
type Prompts struct {
	frame            engine.Frame
	document, filler []engine.Token
	tasks            [][]engine.Token
	order            []int
	// shortestTask and longestTask are lengths.
	shortestTask, longestTask int
}

// A Prompt has exactly the number of tokens asked for.
type Prompt struct {
	Tokens []engine.Token
	Task   int  // its index in the workload
	Prefix int  // leading tokens that all prompts of this length share
	Filler int  // tokens of generated records before the document
	Cut    bool // whether the task lost its middle in order to fit
}

// Tokenize prepares prompts of any length up to options.Longest.
func (w *Workload) Tokenize(ctx context.Context, words engine.Tokenizer, options Options) (*Prompts, error) {
	frame, err := words.Frame(ctx, options.Thinking)
	if err != nil {
		return nil, err
	}
	p := &Prompts{frame: frame, order: rand.New(rand.NewPCG(uint64(options.Seed), 0)).Perm(len(w.tasks)), shortestTask: maxTaskTokens}
	for _, text := range w.tasks {
		task, err := words.Tokenize(ctx, "\n\n"+text)
		if err != nil {
			return nil, err
		}
		p.tasks = append(p.tasks, task)
		p.shortestTask, p.longestTask = min(p.shortestTask, len(task)), max(p.longestTask, min(len(task), maxTaskTokens))
	}
	if p.document, err = tokenizeUpTo(ctx, words, chunks(w.document), options.Longest); err != nil {
		return nil, err
	}
	p.filler, err = tokenizeUpTo(ctx, words, records(options.Seed), options.Longest-len(p.document))
	return p, err
}

// Chat reports whether the prompts are in the model's chat template.
func (p *Prompts) Chat() bool { return p.frame.Chat }

// Tasks returns how many prompts of one length there are before they repeat.
func (p *Prompts) Tasks() int { return len(p.tasks) }

// At returns the nth prompt of a length. Its task depends on n alone.
func (p *Prompts) At(length, n int) (Prompt, error) {
	room := length - len(p.frame.Before) - len(p.frame.After)
	if room < 1 {
		return Prompt{}, fmt.Errorf("the model's chat template alone takes %d of %d tokens; use a longer context", length-room, length)
	}
	prompt := Prompt{Task: p.order[n%len(p.order)], Filler: max(0, room-min(room, p.shortestTask)-len(p.document))}
	if prompt.Filler > len(p.filler) {
		return Prompt{}, fmt.Errorf("a prompt of %d tokens is longer than the longest prepared", length)
	}
	task := p.tasks[prompt.Task]
	if most := min(room, maxTaskTokens); len(task) > most {
		// An instruction may come before its material or after it, so both ends stay.
		task, prompt.Cut = slices.Concat(task[:most/2], task[len(task)-(most-most/2):]), true
	}
	body := room - len(task)
	filler := min(prompt.Filler, body)
	prompt.Tokens = slices.Concat(p.frame.Before, p.filler[:filler], p.document[:body-filler], task, p.frame.After)
	prompt.Prefix = len(p.frame.Before) + max(0, room-p.longestTask)
	return prompt, nil
}
