package api

import (
	"cmp"
	"maps"
	"reflect"
	"regexp"
	"strings"

	"odin-computerd/internal/argument"
)

var (
	pathParameter = regexp.MustCompile(`\{(\w+)\}`)
	notAWord      = regexp.MustCompile(`\W+`)
)

func (s *Server) openAPI() schema {
	paths := schema{}
	for _, r := range s.routes() {
		if paths[r.path] == nil {
			paths[r.path] = schema{}
		}
		paths[r.path].(schema)[strings.ToLower(r.method)] = r.operation()
	}
	return schema{
		"openapi":    "3.1.0",
		"info":       schema{"title": "odin-computerd", "version": s.version, "description": "Lets an agent see and drive a Linux desktop."},
		"servers":    []schema{{"url": BaseURL(s.config.Running().Web)}},
		"security":   []schema{{"bearer": []string{}}},
		"components": schema{"securitySchemes": schema{"bearer": schema{"type": "http", "scheme": "bearer"}}},
		"paths":      paths,
	}
}

func jsonContent(t reflect.Type) schema {
	return schema{"application/json": schema{"schema": schemaOf(t)}}
}

func (r route) operation() schema {
	isTool := strings.HasPrefix(r.path, toolsPath)
	success := schema{"description": "Done"}
	failed := schema{"description": "Not done; error says why and what to do", "content": jsonContent(reflect.TypeFor[failure]())}
	if r.reply != nil {
		success["content"] = jsonContent(r.reply)
	}
	parameters := []schema{}
	for _, match := range pathParameter.FindAllStringSubmatch(r.path, -1) {
		parameters = append(parameters, parameter(match[1], "path", "As a reply gave it"))
	}
	if r.request != nil && r.method == "GET" {
		for field := range r.request.Fields() {
			parameters = append(parameters, parameter(argument.FieldName(field), "query", field.Tag.Get("doc")))
		}
	}
	if isTool {
		failed["content"] = success["content"]
		parameters = append(parameters,
			parameter("X-Chat-Id", "header", "Each chat of a token has its own session"),
			parameter("X-Odin-Origin", "header", "foreground (the default), agent, loop or schedule"))
	}
	name := pathParameter.ReplaceAllString(strings.TrimPrefix(strings.TrimPrefix(r.path, toolsPath), "/api"), "")
	if r.method == "PUT" {
		name += "/save"
	}
	operation := schema{
		"operationId": cmp.Or(r.id, strings.Trim(notAWord.ReplaceAllString(name, "_"), "_")), "summary": r.summary,
		"parameters": parameters, "responses": schema{"200": success, "default": failed},
	}
	if r.description != "" {
		operation["description"] = r.description
	}
	if r.request != nil && r.method != "GET" {
		operation["requestBody"] = schema{"content": jsonContent(r.request)}
	}
	if r.public {
		operation["security"] = []schema{}
	}
	maps.Copy(operation, r.more)
	return operation
}

func parameter(name, in, description string) schema {
	return schema{"name": name, "in": in, "required": in == "path", "description": description, "schema": schema{"type": "string"}}
}
