package job

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

type schema = jsonschema.Schema

// JSONSchema describes job files to editors. It knows each key's form, but not how keys bear on each other.
func JSONSchema() ([]byte, error) {
	root := jobKeys(&Job{}, "/").sectionSchema("", keyMeanings)
	root.Schema, root.Title = "http://json-schema.org/draft-07/schema#", "Weir job"
	root.Type, root.Types, root.Required = "object", nil, []string{"source"}
	root.If, root.Else = &schema{Required: []string{"program"}}, &schema{Required: []string{"sink"}} // a program may be the sink
	sink := root.Properties["sink"]
	sink.Type, sink.Types, sink.Required = "object", nil, []string{"url"}
	data, err := json.MarshalIndent(root, "", "  ")
	if err != nil {
		return nil, fmt.Errorf("writing the job's schema: %w", err)
	}
	return append(data, '\n'), nil
}

// sectionSchema describes the keys under prefix, as readSection reads them.
func (t table) sectionSchema(prefix string, meanings map[string]string) *schema {
	properties := map[string]*schema{}
	for _, key := range t.keysIn(prefix) {
		name := prefix + key
		if read := t[name]; read != nil {
			properties[key] = keySchema(name, read)
		} else {
			properties[key] = t.sectionSchema(name+".", meanings)
		}
		properties[key].Description = meanings[name]
	}
	return closedMapping(properties)
}

func keySchema(name string, read func(value) error) *schema {
	switch name {
	case "source.start":
		return &schema{Types: []string{"string", "integer", "object"}}
	case "source.properties":
		return &schema{Types: []string{"string", "object", "null"}}
	case "source.pattern", "source.exclude", "sink.on_seal":
		return &schema{Types: slices.Concat(scalarTypes, []string{"array"}), Items: anyScalar(), MinItems: new(1)}
	case "derive", "aggregate.measures":
		return mappingOf(anyScalar())
	case "format.columns":
		column := columnKeys(&Column{}).sectionSchema("", columnMeanings)
		column.Types, column.Required = []string{"string", "object"}, []string{"type"}
		return &schema{Type: "object", AdditionalProperties: column, MinProperties: new(1)}
	case "per_topic":
		sections := map[string]*schema{}
		for _, key := range topicKeys(&Topic{}, "/").keysIn("") {
			sections[key] = &schema{Ref: "#/properties/" + key}
		}
		return mappingOf(closedMapping(sections))
	}
	return formOf(read)
}

func mappingOf(values *schema) *schema {
	return &schema{Types: []string{"object", "null"}, AdditionalProperties: values}
}

// closedMapping allows no other keys, but for those that a variable spells.
func closedMapping(properties map[string]*schema) *schema {
	s := mappingOf(&schema{Not: &schema{}})
	s.Properties, s.PatternProperties = properties, map[string]*schema{variable.String(): {}}
	return s
}
