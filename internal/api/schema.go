package api

import (
	"maps"
	"reflect"
	"strconv"
	"strings"
	"time"

	"odin-computerd/internal/argument"
)

// schema is a JSON Schema. It is always flat: some MCP clients fail on $ref and oneOf.
type schema map[string]any

// schemaOf describes a type from the same tags that package argument enforces.
func schemaOf(t reflect.Type) schema {
	switch {
	case t == reflect.TypeFor[time.Time]():
		return schema{"type": "string", "format": "date-time"}
	case t == reflect.TypeFor[[]byte]():
		return schema{"type": "string", "contentEncoding": "base64"}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem())
	case reflect.Struct:
		return objectSchema(t)
	case reflect.Slice:
		return schema{"type": "array", "items": schemaOf(t.Elem())}
	case reflect.Map:
		return schema{"type": "object"}
	case reflect.Interface:
		return schema{}
	case reflect.Bool:
		return schema{"type": "boolean"}
	case reflect.Int, reflect.Int64:
		return schema{"type": "integer"}
	}
	return schema{"type": "string"}
}

func objectSchema(t reflect.Type) schema {
	properties, required := schema{}, []string{}
	for field := range t.Fields() {
		if field.Anonymous {
			maps.Copy(properties, schemaOf(field.Type)["properties"].(schema))
			continue
		}
		name := argument.FieldName(field)
		properties[name] = fieldSchema(field)
		if field.Tag.Get("required") == "true" {
			required = append(required, name)
		}
	}
	object := schema{"type": "object", "properties": properties}
	if len(required) > 0 {
		object["required"] = required
	}
	return object
}

func fieldSchema(field reflect.StructField) schema {
	described := schemaOf(field.Type)
	if doc := field.Tag.Get("doc"); doc != "" {
		described["description"] = doc
	}
	if enum := field.Tag.Get("enum"); enum != "" {
		described["enum"] = strings.Split(enum, ",")
	}
	for _, bound := range []string{"minimum", "maximum", "minItems", "maxItems", "maxLength"} {
		if limit, err := strconv.Atoi(field.Tag.Get(bound)); err == nil {
			described[bound] = limit
		}
	}
	if field.Type.Kind() == reflect.Pointer && !strings.Contains(field.Tag.Get("json"), ",omit") {
		described["type"] = []any{described["type"], "null"}
	}
	return described
}
