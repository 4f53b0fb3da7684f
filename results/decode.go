package results

import (
	"bytes"
	"encoding/json"
	"time"
)

// A decoder reads records. Deliveries are nine tenths of a file, so where they are written as a Log
// writes them it reads them itself, many times as fast as package json does.
type decoder struct {
	rest       []byte     // a line without its deliveries
	deliveries []Delivery // of the last sample
}

var sampleStart, deliveriesKey = []byte(`{"sample":{`), []byte(`,"deliveries":`)

// decode returns a line's record. A sample's deliveries last only until the next call.
func (d *decoder) decode(line []byte) (record, error) {
	var quick, r record
	if d.cutDeliveries(line) && json.Unmarshal(d.rest, &quick) == nil && quick.Sample != nil && quick.Sample.Deliveries != nil && len(quick.Sample.Deliveries) == 0 {
		quick.Sample.Deliveries = d.deliveries
		return quick, nil
	}
	err := json.Unmarshal(line, &r)
	return r, err
}

// cutDeliveries splits a line into deliveries and rest, and reports whether it could.
func (d *decoder) cutDeliveries(line []byte) (ok bool) {
	before, text, found := bytes.Cut(line, deliveriesKey)
	if fields, isSample := bytes.CutPrefix(before, sampleStart); !found || !isSample || bytes.ContainsAny(fields, "{}") {
		return false
	}
	d.deliveries = d.deliveries[:0]
	for lead := byte('['); len(text) > 0 && text[0] == lead; lead = ',' {
		var n [5]int64
		if text, ok = cutNumbers(text[1:], &n); !ok {
			return false
		}
		d.deliveries = append(d.deliveries, Delivery{time.Duration(n[0]), int(n[1]), int(n[2]), int(n[3]), int(n[4])})
	}
	d.rest = append(append(d.rest[:0], line[:len(before)+len(deliveriesKey)]...), '[')
	d.rest = append(d.rest, text...)
	return ok && len(text) > 0 && text[0] == ']'
}

// cutNumbers reads an array of five numbers that have only digits, and returns what follows it.
func cutNumbers(text []byte, into *[5]int64) (rest []byte, ok bool) {
	const mostDigits = 18 // that cannot overflow
	at, lead := 0, byte('[')
	for i := range into {
		if at == len(text) || text[at] != lead {
			return nil, false
		}
		start, n := at+1, int64(0)
		for at = start; at < len(text) && text[at]-'0' <= 9; at++ {
			n = 10*n + int64(text[at]-'0')
		}
		if digits := at - start; digits == 0 || digits > mostDigits || digits > 1 && text[start] == '0' {
			return nil, false
		}
		into[i], lead = n, ','
	}
	if at == len(text) || text[at] != ']' {
		return nil, false
	}
	return text[at+1:], true
}
