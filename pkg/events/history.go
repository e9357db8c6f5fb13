package events

import "time"

// HistoryFolded forgets the tasks that had settled before a time. The events from
// before then are about to leave the log.
type HistoryFolded struct {
	Before time.Time `json:"before"`
}

func (HistoryFolded) Kind() Kind { return "history.folded" }

func init() { register(HistoryFolded{}) }
