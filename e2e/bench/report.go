package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
)

// report prints a race's results, which are synvault's and then its rivals' in order.
func report(w io.Writer, race race, results []result) {
	printTable(w, race.title, results)
	ours, rivals := results[:len(race.ours)], results[len(race.ours):]
	for _, goal := range race.goals {
		rival := slices.MinFunc(rivals[:len(goal.rivals)], func(a, b result) int { return cmp.Compare(a.median(), b.median()) })
		for i, our := range ours {
			if goal.paired {
				rival = rivals[i]
			}
			goal.judge(w, our, rival)
		}
		rivals = rivals[len(goal.rivals):]
	}
}

func (g goal) judge(w io.Writer, our, rival result) {
	speed := float64(rival.median()) / float64(our.median())
	ratio := fmt.Sprintf("%s has %.3g times the speed of %s", our.name, speed, rival.name)
	if g.speed == 0 {
		fmt.Fprintf(w, "- Limit: %s.\n", ratio)
		return
	}
	printGoal(w, speed >= g.speed, "%s; the goal is %.3g", ratio, g.speed)
	if g.size > 0 {
		stored := float64(our.stored) / float64(rival.stored)
		printGoal(w, stored <= g.size, "%s has %.2f times the size of %s; the goal is at most %g", our.name, stored, rival.name, g.size)
	}
	if g.memory > 0 {
		printGoal(w, our.peak <= g.memory, "%s uses %s of memory; the goal is at most %s", our.name, our.peak, g.memory)
	}
}

func printTable(w io.Writer, title string, results []result) {
	fmt.Fprintf(w, "\n### %s\n\n| | Median | Range | Cores busy | Peak memory | Stored |\n|---|--:|--:|--:|--:|--:|\n", title)
	for _, r := range results {
		fmt.Fprintf(w, "| %s | %.3f s | %.3f to %.3f s | %.2f | %s | %s |\n", strings.ReplaceAll(r.name, "|", `\|`),
			r.median().Seconds(), slices.Min(r.times).Seconds(), slices.Max(r.times).Seconds(), r.cores(), r.peak, r.stored)
	}
	fmt.Fprintln(w)
}

func printGoal(w io.Writer, met bool, format string, args ...any) {
	verdict := "MISSED"
	if met {
		verdict = "Met"
	}
	fmt.Fprintf(w, "- %s: %s.\n", verdict, fmt.Sprintf(format, args...))
}
