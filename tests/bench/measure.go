package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

// inTurns runs each measurement once a round, and returns the median of each.
func inTurns(rounds int, measurements ...func() time.Duration) []time.Duration {
	times := make([][]time.Duration, len(measurements))
	for range rounds {
		for i, measure := range measurements {
			times[i] = append(times[i], measure())
		}
	}
	medians := make([]time.Duration, len(times))
	for i := range times {
		medians[i] = median(times[i])
	}
	return medians
}

// each measures the mean time of work over a burst of count.
func each(count int, work func(i int)) func() time.Duration {
	return func() time.Duration {
		return timed(func() {
			for i := range count {
				work(i)
			}
		}) / time.Duration(count)
	}
}

// once measures work.
func once(work func()) func() time.Duration { return each(1, func(int) { work() }) }

// syncLatency is the floor under a durable call: a small write into a file that has its size, and a sync of the data.
func (b *bench) syncLatency() time.Duration {
	file := must(os.Create(filepath.Join(b.dir, "sync-probe")))
	defer file.Close()
	must(file.Write(make([]byte, 512<<10)))
	check(file.Sync())
	record := make([]byte, 500)
	return inTurns(9, each(100, func(i int) {
		must(file.WriteAt(record, int64(i*len(record))))
		check(syncData(file))
	}))[0]
}

func header(columns ...string) {
	fmt.Printf("\n| %s |\n|%s\n", strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
}

func row(cells ...any) {
	for _, cell := range cells {
		if duration, ok := cell.(time.Duration); ok {
			cell = short(duration)
		}
		fmt.Printf("| %v ", cell)
	}
	fmt.Println("|")
}

func short(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		return fmt.Sprintf("%.0f µs", d.Seconds()*1e6)
	case d < 10*time.Millisecond:
		return fmt.Sprintf("%.1f ms", d.Seconds()*1e3)
	case d < time.Second:
		return fmt.Sprintf("%.0f ms", d.Seconds()*1e3)
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

// faster says how many times as fast ours is.
func faster(ours, theirs time.Duration) string {
	return fmt.Sprintf("%s (%.1f×)", short(ours), theirs.Seconds()/ours.Seconds())
}

// share gives our speed as a share of theirs.
func share(ours, theirs time.Duration) string {
	return fmt.Sprintf("%s (%.0f%%)", short(ours), 100*theirs.Seconds()/ours.Seconds())
}
