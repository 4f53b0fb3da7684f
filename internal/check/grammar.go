package check

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/validate"
)

// callSchema has strings of one length only. A grammar that has counted a rejected token then closes
// one at the wrong place, which any validator sees.
const callSchema = `{"type":"object","required":["tool","id","note","lines"],"additionalProperties":false,"properties":{
"tool":{"enum":["read_file","search"]},"id":{"type":"string","minLength":12,"maxLength":12},
"note":{"type":"string","minLength":24,"maxLength":24},
"lines":{"type":"array","minItems":2,"maxItems":2,"items":{"type":"integer"}}}}`

const (
	// Headroom is the tokens that a check may generate after a context.
	Headroom = 320
	calls    = 4
	// trigger is text that a free reply soon writes.
	trigger = " "
)

// grammar makes several constrained calls running, the last of them from a trigger on.
func (s *scene) grammar(ctx context.Context) (string, error) {
	schema, err := validate.Compile([]byte(callSchema))
	if err != nil {
		return "", err
	}
	valid, drafted, accepted := 0, 0, 0
	for number := range calls {
		request := s.request(s.prompt, Headroom)
		request.Prefix, request.Seed, request.Temperature, request.LogProbs = s.turnPoint(), request.Seed+uint32(number), repeatTemperature, 0
		if request.Grammar = (&engine.Grammar{Schema: []byte(callSchema)}); number == calls-1 {
			request.Grammar.Trigger = trigger
		}
		call, err := s.call(ctx, s.generate, request)
		if errors.Is(err, engine.ErrSpoiled) || errors.Is(err, errors.ErrUnsupported) && request.Grammar.Trigger != "" {
			continue
		} else if err != nil {
			return "", err
		}
		if err := s.matchesPlainCall(call, number); err != nil {
			return "", err
		}
		_, value, _ := strings.Cut(call.text, request.Grammar.Trigger)
		switch err := schema.Check(value); {
		case err == nil:
			valid, drafted, accepted = valid+1, drafted+call.drafted, accepted+call.accepted
		case !errors.Is(err, validate.ErrUnfinished) || call.made < Headroom && !s.script.asText:
			return "", certainly("call %d is malformed: %v. It reads %.300q", number+1, err, value)
		}
	}
	switch {
	case s.launch.Settings.Draft == 0:
		return "", errNoDrafts
	case valid == 0:
		return "", engine.Unsupported("no call was finished within %d tokens", Headroom)
	}
	return fmt.Sprintf("%d calls fit their schema, with %d drafts rejected on the way", valid, drafted-accepted), exercised(drafted, accepted)
}

// matchesPlainCall holds an exact engine's call against the one that it made without speculation.
func (s *scene) matchesPlainCall(call output, number int) error {
	key := s.key(fmt.Sprint("call ", number))
	if plain, ok := s.plain[key]; s.launch.Settings.Draft == 0 {
		s.plain[key] = call
	} else if ok && s.info.Exact {
		return s.agree(plain, call, len(s.prompt), fmt.Sprintf("with speculation call %d is not that of plain decoding", number+1))
	}
	return nil
}
