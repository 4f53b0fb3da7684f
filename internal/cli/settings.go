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
}

// flagValues is the text of every use of a flag.
type flagValues struct {
	texts []string
	kind  string
}

func (v *flagValues) Set(text string) error { v.texts = append(v.texts, text); return nil }
func (v *flagValues) String() string        { return strings.Join(v.texts, ",") }
func (v *flagValues) Type() string          { return v.kind }

// addSettings gives cmd a flag for each named key, or for all keys and --config if none is named.
func addSettings(cmd *cobra.Command, names ...string) *settings {
	s := &settings{}
	cmd.Flags().SortFlags = false
	for _, key := range configs.Keys() {
		if len(names) > 0 && !slices.Contains(names, key.Name) {
			continue
		}
		values := &flagValues{kind: "string"}
		if key.Bare == "true" {
			values.kind = "bool"
		}
		cmd.Flags().VarPF(values, key.Name, "", key.Help).NoOptDefVal = key.Bare
		s.keys, s.values = append(s.keys, key), append(s.values, values)
	}
	if len(names) == 0 {
		cmd.Flags().StringVar(&s.file, "config", "", "a YAML `FILE`, or a preset: "+strings.Join(configs.Presets(), ", "))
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
	for i, key := range s.keys {
		texts := s.values[i].texts
		if len(texts) == 0 {
			continue
		}
		if !key.List {
			texts = texts[len(texts)-1:]
		}
		if err := base.Set(key.Name, texts...); err != nil {
			return base, fmt.Errorf("--%s: %w", key.Name, err)
		}
	}
	return base, nil
}
