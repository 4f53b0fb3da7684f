package check

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/decodebench/decodebench/engine"
)

// errNoDrafts keeps the checks of speculation out of plain cells.
var errNoDrafts = errors.New("nothing is drafted at depth 0")

// exercised returns an unsupported error unless some drafts were made and some rejected.
func exercised(drafted, accepted int) error {
	switch {
	case drafted == 0:
		return engine.Unsupported("no draft was made or reported, so verification was not exercised")
	case accepted == drafted:
		return engine.Mark(engine.Unsupported("no draft was rejected, so rolling back was not exercised"), engine.ErrSpoiled) // other text may do
	}
	return nil
}

// speculation holds a drafted reply against the same tokens decoded one at a time, each of which is
// the first of a request and so never a draft. It thus needs no second launch, and a near-tie does
// not end the comparison. Where there was a plain launch, its reply must agree as well.
func (s *scene) speculation(ctx context.Context) (string, error) {
	if s.launch.Settings.Draft == 0 {
		return "", errNoDrafts
	}
	const what = "with speculation the reply is not that of plain decoding"
	plain, hadPlain := s.plain[s.key("reply")]
	if hadPlain && (s.info.Exact || s.script.asText) {
		if err := s.agree(plain, s.fresh, len(s.prompt), what); err != nil {
			return "", err
		}
	}
	drafted := s.fresh
	if s.script.asText && !hadPlain {
		return "", engine.Unsupported("the engine takes no tokens, and was not also launched at draft 0")
	} else if !s.script.asText {
		var err error
		if drafted, err = s.turn(ctx, 2*replyTokens); err != nil {
			return "", err
		}
		if err := s.decodeOneByOne(ctx, drafted, what); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%d tokens, with %d drafts accepted and %d rejected, match plain decoding %s",
		drafted.made, drafted.accepted, drafted.drafted-drafted.accepted, s.within()), exercised(drafted.drafted, drafted.accepted)
}

func (s *scene) decodeOneByOne(ctx context.Context, drafted output, what string) error {
	for i := range drafted.tokens {
		want, err := s.ask(ctx, slices.Concat(s.prompt, drafted.tokens[:i]), s.turnPoint(), 1)
		if err == nil {
			err = s.agree(want, output{tokens: drafted.tokens[i:], logProbs: drafted.logProbs[i:]}, len(s.prompt)+i, what)
		}
		if err != nil && (i == 0 || !errors.Is(err, engine.ErrSpoiled)) { // a token may be part of a character
			return err
		}
	}
	return nil
}

// key names what a launch made of this scene, for the launches that differ from it in drafting alone.
func (s *scene) key(what string) string {
	settings := s.launch.Settings
	return fmt.Sprintf("%p %p %s %s %d %d %d %s", s.launch.Engine, s.launch.Workload, settings.Backend, settings.KVType, settings.Threads, s.context, s.attempt, what)
}
