package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/decodebench/decodebench/configs"
)

// settings are the flags that stand for configuration keys, kept until the file has been read.
type settings struct {
	keys   []configs.Key
	values []*flagValues
	file   string

	command string
}

// flagValues is the text of every use of a flag.
type flagValues struct {
	texts []string
	kind  string
}

func (v *flagValues) Set(text string) error { v.texts = append(v.texts, text); return nil }
func (v *flagValues) String() string        { return strings.Join(v.texts, ",") }
func (v *flagValues) Type() string          { return v.kind }

// addSettings gives cmd a flag for each named key.
func addSettings(cmd *cobra.Command, names ...string) *settings {
	return addKeys(cmd, func(key configs.Key) bool { return slices.Contains(names, key.Name) })
}

// addConfig gives cmd a flag for each wanted key, and --config.
func addConfig(cmd *cobra.Command, wanted func(configs.Key) bool) *settings {
	s := addKeys(cmd, wanted)
	cmd.Flags().StringVar(&s.file, "config", "", "a YAML `FILE`, or a preset: "+strings.Join(configs.Presets(), ", "))
	return s
}

// allBut wants every key but those named.
func allBut(names ...string) func(configs.Key) bool {
	return func(key configs.Key) bool { return !slices.Contains(names, key.Name) }
}

func addKeys(cmd *cobra.Command, wanted func(configs.Key) bool) *settings {
	s := &settings{command: cmd.Name()}
	cmd.Flags().SortFlags = false
	for _, key := range configs.Keys() {
		if !wanted(key) {
			continue
		}
		values := &flagValues{kind: "string"}
		if key.Bare == "true" {
			values.kind = "bool"
		}
		if key.Name == "format" {
			key.Help = "`FORMAT` of the report: " + strings.Join(formatsOf(s.command), ", ") + " (default table)"
		}
		cmd.Flags().VarPF(values, key.Name, "", key.Help).NoOptDefVal = key.Bare
		s.keys, s.values = append(s.keys, key), append(s.values, values)
	}
	return s
}

// over returns base under the config file, under the flags.
func (s *settings) over(base configs.Config) (configs.Config, error) {
	if s.file != "" {
		if err := base.Load(s.file); err != nil {
			return base, err
		}
	}
	given := s.given()
	for _, key := range s.keys {
		if texts := given[key.Name]; texts != nil {
			if err := base.Set(key.Name, texts...); err != nil {
				return base, fmt.Errorf("--%s: %w", key.Name, err)
			}
		}
	}
	return base, s.checkFormat(base)
}

// given returns the values of the flags that were used. Of a flag that takes one, the last stands.
func (s *settings) given() map[string][]string {
	given := map[string][]string{}
	for i, key := range s.keys {
		if texts := s.values[i].texts; len(texts) > 0 && key.List {
			given[key.Name] = texts
		} else if len(texts) > 0 {
			given[key.Name] = texts[len(texts)-1:]
		}
	}
	return given
}
