package events_test

import (
	"encoding/json"
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/pkg/events"
)

var update = flag.Bool("update", false, "write docs/asyncapi.json")

const document = "../../docs/asyncapi.json"

// object is a JSON object of the document.
type object = map[string]any

func TestTheAsyncAPIDocumentIsCurrent(t *testing.T) {
	want, err := json.MarshalIndent(asyncAPI(comments(t)), "", " ")
	require.NoError(t, err)
	if *update {
		require.NoError(t, os.WriteFile(document, want, 0o644))
	}
	got, err := os.ReadFile(document)
	require.NoError(t, err)
	require.True(t, string(want) == string(got), "run `make generate`") //nolint:testifylint // the diff would be thousands of lines
}

func asyncAPI(comments map[string]string) object {
	schemas := huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer)
	text := object{"type": "string"}
	channels, operations := object{}, object{}
	add := func(name, address, action string, channel, message object) {
		channel["address"], channel["messages"] = address, object{name: message}
		channels[name] = channel
		operations[name] = object{"action": action, "channel": object{"$ref": "#/channels/" + name}}
	}
	for _, kind := range events.Kinds() {
		payload := reflect.TypeOf(events.Blank(kind))
		parameters := object{"host": object{"$ref": "#/components/parameters/host"}, "owner": object{"$ref": "#/components/parameters/owner"}}
		add(string(kind), string(kind)+".{host}.{owner}", "send", object{"parameters": parameters}, object{
			"summary": comments[payload.Name()],
			"payload": object{"allOf": []object{{"$ref": "#/components/schemas/CloudEvent"}, {"properties": object{
				"type": object{"const": "synvault." + string(kind) + "." + events.Version},
				"data": schemas.Schema(payload, true, ""),
			}}}},
		})
	}
	add(events.RunCommandSubject, events.RunCommandSubject, "receive", object{},
		object{"summary": comments["RunCommand"], "payload": schemas.Schema(reflect.TypeFor[events.RunCommand](), true, "")})

	components := object{"CloudEvent": object{"type": "object", "properties": object{
		"specversion": object{"const": "1.0"}, "id": text, "source": text, "subject": text, "host": text, "datacontenttype": text,
		"time": object{"type": "string", "format": "date-time"},
	}}}
	for name, schema := range schemas.Map() {
		// Later versions add fields.
		schema.Description, schema.AdditionalProperties = comments[name], nil
		components[name] = schema
	}
	return object{
		"asyncapi": "3.0.0", "info": object{"title": "synvault events", "version": events.Version}, "defaultContentType": "application/json",
		"channels": channels, "operations": operations,
		"components": object{"schemas": components, "parameters": object{
			"host": object{"description": comments["Host"]}, "owner": object{"description": comments["Owner"]},
		}},
	}
}

// comments returns the doc comment of each type in the package.
func comments(t *testing.T) map[string]string {
	files, err := filepath.Glob("*.go")
	require.NoError(t, err)
	found := map[string]string{}
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
		require.NoError(t, err)
		for _, declaration := range file.Decls {
			if types, ok := declaration.(*ast.GenDecl); ok && types.Tok == token.TYPE {
				found[types.Specs[0].(*ast.TypeSpec).Name.Name] = strings.Join(strings.Fields(types.Doc.Text()), " ")
			}
		}
	}
	return found
}
