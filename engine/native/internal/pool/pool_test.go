package pool

import (
	"testing"
	"time"
)

type counts []int

func (c counts) Do(task, _ int) { c[task]++ }

func TestEveryTaskRunsOnceWhetherWorkersSpinOrPark(t *testing.T) {
	p := New(4)
	defer p.Close()
	for job := range 2000 {
		if job%200 == 0 {
			time.Sleep(3 * spinTime)
		}
		done := make(counts, job%17)
		p.Run(len(done), done)
		for task, times := range done {
			if times != 1 {
				t.Fatalf("job %d: task %d ran %d times", job, task, times)
			}
		}
	}
}
