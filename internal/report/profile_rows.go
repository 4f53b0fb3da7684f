package report

import (
	"github.com/decodebench/decodebench/internal/profile"
	"github.com/decodebench/decodebench/results"
)

// A profileRow is one time in a cell. With FromCell, it is also held against that cell's.
type profileRow struct {
	Number int `json:"cell"`
	results.Cell
	Status   results.Status `json:"status"`
	Per      string         `json:"per"`
	Kind     string         `json:"kind"`
	Name     string         `json:"name"`
	MS       *float64       `json:"ms"`
	FromCell *int           `json:"from_cell"`
	FromMS   *float64       `json:"from_ms"`
	ChangeMS *float64       `json:"change_ms"`
	LowMS    *float64       `json:"low_ms"`
	HighMS   *float64       `json:"high_ms"`
}

func profileRows(r profile.Report) (rows []profileRow) {
	row := func(c profile.Cell, kind, name string, ms *float64) profileRow {
		return profileRow{Number: c.Number, Cell: c.Cell, Status: c.Status, Per: c.Per, Kind: kind, Name: name, MS: ms}
	}
	for _, c := range r.Cells {
		add := func(kind string, times []profile.Time) {
			for _, t := range times {
				rows = append(rows, row(c, kind, t.Name, &t.MS))
			}
		}
		rows = append(rows, row(c, "step", c.Per, c.StepMS))
		add("operation", c.Operations)
		add("phase", c.Phases)
		add("function", c.Functions)
	}
	for _, d := range r.Differences {
		add := func(kind string, shifts ...profile.Shift) {
			for _, s := range shifts {
				shift := row(r.Cells[d.ToCell-1], kind, s.Name, &s.ToMS)
				shift.Per, shift.FromCell, shift.FromMS, shift.ChangeMS, shift.LowMS, shift.HighMS = d.Per, &d.FromCell, &s.FromMS, &s.ChangeMS, s.LowMS, s.HighMS
				rows = append(rows, shift)
			}
		}
		add("step", d.Step)
		add("operation", d.Operations...)
		add("function", d.Functions...)
	}
	return rows
}
