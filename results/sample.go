package results

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// maxDrafted bounds the positions for which acceptance is counted.
const maxDrafted = 1 << 22

// A Sample is one generation.
type Sample struct {
	Cell   int `json:"cell"`
	Launch int `json:"launch"`
	// Number counts the cell's samples within the launch from 0. Samples of one round and number
	// have the same task and seed, in every cell.
	Number int  `json:"number"`
	Block  int  `json:"block"`          // counts a group's passes over its sides
	Order  int  `json:"order"`          // the side's turn within the block
	Down   bool `json:"down,omitempty"` // taken on the way back from the longest context
	// Prime marks a request that only prefilled the document. It counts towards prefill_tps alone.
	Prime bool `json:"prime,omitempty"`
	// Retaken marks a sample that looped, and whose place another with the same Number takes.
	Retaken bool   `json:"retaken,omitempty"`
	Task    int    `json:"task"`
	Seed    uint32 `json:"seed"`

	PromptTokens int `json:"prompt_tokens"`
	CachedTokens int `json:"cached_tokens"` // −1 if unknown
	FillerTokens int `json:"filler_tokens,omitempty"`

	Stopped    bool   `json:"stopped,omitempty"` // at EOS, which the engine could not ignore
	OutputHash string `json:"output_hash,omitempty"`
	// Distinct is the share of the output's 4-grams that are distinct, or nil if it has none.
	Distinct   *float64   `json:"distinct,omitempty"`
	Deliveries []Delivery `json:"deliveries"`
	Totals     *Totals    `json:"totals,omitempty"`
	// Valid says whether a tool call fits its schema.
	Valid *bool `json:"valid,omitempty"`
	Turn  *Turn `json:"turn,omitempty"`

	EnginePrefill time.Duration `json:"engine_prefill_ns,omitempty"` // by the engine's own clock
	EngineDecode  time.Duration `json:"engine_decode_ns,omitempty"`
	Reported      Memory        `json:"reported,omitzero"`
	PeakRSS       *Peak         `json:"peak_rss,omitempty"`
	PeakDevice    *Peak         `json:"peak_device,omitempty"`
	Telemetry     Telemetry     `json:"telemetry,omitzero"`
	// BandwidthGBps is the host's read bandwidth just after a prime or a long sample, with every engine idle.
	BandwidthGBps float64 `json:"bandwidth_gbps,omitempty"`

	digest *digest // set only within SummarizeFile, which keeps just the first and last deliveries
}

// Totals count the steps after the first, for an engine that does not count them by the delivery.
type Totals struct {
	Steps    int `json:"steps"`
	Drafted  int `json:"drafted"`
	Accepted int `json:"accepted"`
	// DraftedAt[i] and AcceptedAt[i] count the steps that drafted, and that accepted, more than i tokens.
	DraftedAt  []int `json:"drafted_at,omitempty"`
	AcceptedAt []int `json:"accepted_at,omitempty"`
}

// A Peak is a high-water mark of memory.
type Peak struct {
	Bytes    int64 `json:"bytes"`
	OfLaunch bool  `json:"of_launch,omitempty"` // it could not be reset for the cell
}

// A Delivery is tokens that arrived together. It is stored as an array of its fields, in order.
type Delivery struct {
	At       time.Duration // since the request was made
	Tokens   int
	Steps    int // 0 if unknown
	Drafted  int
	Accepted int
}

// MarshalJSON implements [json.Marshaler].
func (d Delivery) MarshalJSON() ([]byte, error) {
	return json.Marshal([]int64{int64(d.At), int64(d.Tokens), int64(d.Steps), int64(d.Drafted), int64(d.Accepted)})
}

// UnmarshalJSON implements [json.Unmarshaler].
func (d *Delivery) UnmarshalJSON(data []byte) error {
	var n []int64
	if err := json.Unmarshal(data, &n); err != nil {
		return err
	}
	if len(n) < 5 {
		return errors.New("a delivery has fewer than five numbers")
	}
	*d = Delivery{time.Duration(n[0]), int(n[1]), int(n[2]), int(n[3]), int(n[4])}
	return nil
}

// check returns an error if d's counts cannot be true at a draft depth.
func (d Delivery) check(depth Count) error {
	switch {
	case d.At < 0 || d.Tokens < 1 || d.Steps < 0 || d.Steps > d.Tokens || d.Accepted < 0 || d.Accepted > d.Drafted:
		return errors.New("a delivery's counts of tokens, steps and drafts contradict one another")
	case d.Drafted > maxDrafted || depth >= 0 && d.Drafted > int(depth)*cmp.Or(d.Steps, d.Tokens):
		return fmt.Errorf("%d tokens were drafted at once at draft depth %v", d.Drafted, depth)
	}
	return nil
}

// Check returns an error if the sample's counts cannot be true at a draft depth.
func (s *Sample) Check(depth Count) error {
	if len(s.Deliveries) == 0 {
		return errors.New("a sample has no tokens")
	}
	for i, d := range s.Deliveries {
		if err := d.check(depth); err != nil {
			return err
		}
		if i > 0 && d.At < s.Deliveries[i-1].At {
			return errors.New("a sample's deliveries are out of order")
		}
	}
	if t := s.Totals; t != nil && (t.Steps < 0 || t.Accepted < 0 || t.Accepted > t.Drafted || depth == 0 && t.Drafted > 0 ||
		len(t.DraftedAt) > 0 && len(t.DraftedAt) != len(t.AcceptedAt)) {
		return fmt.Errorf("%d steps drafted %d tokens and accepted %d at draft depth %v", t.Steps, t.Drafted, t.Accepted, depth)
	}
	return nil
}
