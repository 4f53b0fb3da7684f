package server

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/decodebench/decodebench/engine"
)

// Named returns the settings by the names of their placeholders.
func Named(s engine.Settings) map[string]string {
	return map[string]string{
		"model": s.Model, "backend": s.Backend, "context": strconv.Itoa(s.Context), "draft": strconv.Itoa(s.Draft),
		"drafter": s.Drafter, "kv_type": s.KVType, "threads": strconv.Itoa(s.Threads),
	}
}

// Fill returns target with the settings and the port in place of their placeholders.
func Fill(target engine.Target, settings engine.Settings, port string) engine.Target {
	values := Named(settings)
	values["port"] = port
	return Substitute(target, values)
}

// Substitute returns target with each {name} replaced by its value. A value stays within its word.
func Substitute(target engine.Target, values map[string]string) engine.Target {
	var pairs []string
	for name, value := range values {
		pairs = append(pairs, "{"+name+"}", value)
	}
	replacer := strings.NewReplacer(pairs...)
	each := func(words []string) (filled []string) {
		for _, word := range words {
			filled = append(filled, replacer.Replace(word))
		}
		return filled
	}
	return engine.Target{Command: each(target.Command), URL: replacer.Replace(target.URL), Env: each(target.Env)}
}

// Mentions reports whether target has the placeholder {name}.
func Mentions(target engine.Target, name string) bool {
	return slices.ContainsFunc(slices.Concat(target.Command, target.Env, []string{target.URL}),
		func(word string) bool { return strings.Contains(word, "{"+name+"}") })
}

// Undiscovered returns the settings of a server that has told nothing yet.
func Undiscovered() engine.Settings {
	return engine.Settings{
		Backend: engine.Unknown, Draft: engine.UnknownCount, Drafter: engine.Unknown, KVType: engine.Unknown, Threads: engine.UnknownCount,
	}
}

// Settle completes the settings that an adapter found. One that is still unknown is taken to be
// as asked if the user's own command passed it to the server.
func (s *Server) Settle(found engine.Settings) engine.Settings {
	passed := func(name string) bool { return s.process != nil && Mentions(s.unfilled, name) }
	if passed("backend") && found.Backend == engine.Unknown {
		found.Backend = s.asked.Backend
	}
	if passed("kv_type") && found.KVType == engine.Unknown {
		found.KVType = s.asked.KVType
	}
	if passed("threads") && found.Threads == engine.UnknownCount {
		found.Threads = s.asked.Threads
	}
	if passed("context") {
		found.Context = cmp.Or(found.Context, s.asked.Context)
	}
	if passed("draft") && found.Draft == engine.UnknownCount {
		found.Draft = s.asked.Draft
	}
	if found.Draft == 0 {
		found.Drafter = engine.DrafterNone
	} else if passed("drafter") && found.Drafter == engine.Unknown {
		found.Drafter = s.asked.Drafter
	}
	return found
}
