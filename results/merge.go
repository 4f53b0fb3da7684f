package results

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
)

// Pool returns header with the cells and stamps of parts, for a log that AddAll then fills. A cell
// that several parts have is there once.
func Pool(header Header, parts ...*File) Header {
	header.Cells, header.Shards = nil, nil
	for _, part := range parts {
		header.Shards = append(header.Shards, part.Header.Stamp)
		for _, cell := range part.Header.Cells {
			if indexOfCell(header.Cells, cell) < 0 {
				header.Cells = append(header.Cells, cell)
			}
		}
	}
	slices.SortStableFunc(header.Cells, probesLast)
	return header
}

func indexOfCell(cells []PlannedCell, cell PlannedCell) int {
	return slices.IndexFunc(cells, func(c PlannedCell) bool {
		return c.Context == cell.Context && c.Probe == cell.Probe && reflect.DeepEqual(c.Cell, cell.Cell)
	})
}

// AddAll appends every record of parts, whose cells the log must have. Each part gets rounds of its
// own, so that nothing is paired between parts. The log ends only if all of them did.
func (l *Log) AddAll(parts ...*File) error {
	end := &End{}
	for _, part := range parts {
		if err := l.addPart(part); err != nil {
			return err
		}
		if part.End == nil || end == nil {
			end = nil
			continue
		}
		if end.Elapsed += part.End.Elapsed; end.Reason != EndedBudget {
			end.Reason = cmp.Or(part.End.Reason, end.Reason)
		}
	}
	if end == nil {
		return nil
	}
	return l.AddEnd(*end)
}

func (l *Log) addPart(part *File) (err error) {
	var cells []int
	for _, cell := range part.Header.Cells {
		cells = append(cells, indexOfCell(l.File.Header.Cells, cell))
	}
	if slices.Contains(cells, -1) {
		return errors.New("a part has a cell that the log lacks; make its header with Pool")
	}
	launches, rounds := len(l.File.Launches), l.File.Rounds()
	for _, launch := range part.Launches {
		launch.Round, launch.Group = launch.Round+rounds, launch.Group+launches
		if _, err := l.AddLaunch(launch); err != nil {
			return err
		}
	}
	for _, sample := range part.Samples {
		sample.Cell, sample.Launch = cells[sample.Cell], sample.Launch+launches
		if err := l.AddSample(sample); err != nil {
			return err
		}
	}
	for _, failure := range part.Failures {
		failure.Cell, failure.Round = cells[failure.Cell], failure.Round+rounds
		if err := l.AddFailure(failure); err != nil {
			return err
		}
	}
	return nil
}
