package events

import (
	"encoding/json"
	"maps"
	"slices"

	quickjson "github.com/goccy/go-json"
)

var (
	decoders = map[Kind]func(json.RawMessage) (Payload, error){}
	blanks   = map[Kind]Payload{}
)

// register makes the kinds of the given payloads decodable as P.
func register[P Payload](examples ...P) {
	for _, example := range examples {
		blanks[example.Kind()] = example
		decoders[example.Kind()] = func(data json.RawMessage) (Payload, error) {
			var payload P
			err := quickjson.Unmarshal(data, &payload)
			return payload, err
		}
	}
}

// Kinds lists every kind of event, sorted.
func Kinds() []Kind {
	return slices.Sorted(maps.Keys(decoders))
}

// Blank returns an empty payload of a kind, or nil if the kind is unknown.
func Blank(kind Kind) Payload { return blanks[kind] }

// Subjects lists the filters that together match every event, one a noun.
func Subjects() []string {
	var subjects []string
	for _, kind := range Kinds() {
		subjects = append(subjects, kind.Noun()+".*.*.*")
	}
	return slices.Compact(subjects)
}
