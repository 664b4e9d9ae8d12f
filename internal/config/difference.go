package config

import (
	"maps"
	"reflect"
	"slices"
)

// maxStepsPerKey bounds how often the file is parsed again. A value that needs
// more steps is written anew, without the comments inside it.
const maxStepsPerKey = 100

// step is one change to the text.
type step func(*editor)

// applyAll parses the text again after each step, since a splice moves the tokens.
func (e *editor) applyAll(steps []step) error {
	for _, apply := range steps {
		apply(e)
		doc, err := parseDocument(e.source)
		if err != nil {
			return err
		}
		*e = *newEditor(doc)
	}
	return nil
}

// differences returns the steps that turn root, which means before, into after.
func differences(root *node, before, after Config) []step {
	var steps []step
	oldSections := before.sections()
	for i, s := range after.sections() {
		for j, f := range s.fields {
			keys := []string{s.name, f.key}
			needed := valueSteps(root, keys, oldSections[i].fields[j].plain(), f.plain())
			if len(needed) > maxStepsPerKey {
				needed = []step{setStep(keys, f.plain())}
			}
			steps = append(steps, needed...)
		}
	}
	return steps
}

// valueSteps changes as little as it can, so that comments inside a value stay.
func valueSteps(root *node, keys []string, before, after any) []step {
	if reflect.DeepEqual(before, after) {
		return nil
	}
	if written := root.at(keys); !written.isAlias() {
		switch after := after.(type) {
		case map[string]any:
			before, _ := before.(map[string]any)
			return mappingSteps(root, keys, before, after)
		case []string:
			if before, _ := before.([]string); len(written.items) > 0 {
				return listSteps(keys, before, after)
			}
		}
	}
	return []step{setStep(keys, after)}
}

func setStep(keys []string, value any) step {
	return func(e *editor) { e.add(addition{keys: keys, value: flowText(value)}) }
}

func mappingSteps(root *node, keys []string, before, after map[string]any) []step {
	var steps []step
	for _, name := range slices.Sorted(maps.Keys(after)) {
		steps = append(steps, valueSteps(root, append(slices.Clip(keys), name), before[name], after[name])...)
	}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if _, kept := after[name]; !kept {
			steps = append(steps, func(e *editor) {
				parent := e.root.at(keys)
				if found := parent.member(name, len(keys)); found != nil {
					e.remove(parent, slices.Index(parent.entries, *found))
				}
			})
		}
	}
	return steps
}

// listSteps keeps the items that stay in order, unless each has a successor in its place.
func listSteps(keys []string, before, after []string) []step {
	var steps []step
	onItem := func(i int, change func(e *editor, list *node)) {
		steps = append(steps, func(e *editor) {
			if list := e.root.at(keys); i < len(list.items) { // a step on an anchor can change its aliases
				change(e, list)
			}
		})
	}
	if len(before) == len(after) {
		for i, item := range after {
			if item != before[i] {
				onItem(i, func(e *editor, list *node) { e.replaceItem(list.items[i], quoted(item)) })
			}
		}
		return steps
	}
	var dropped []int
	for i, item := range before {
		if len(after) > 0 && after[0] == item {
			after = after[1:]
		} else {
			dropped = append(dropped, i)
		}
	}
	for _, item := range after {
		steps = append(steps, func(e *editor) { e.add(addition{keys: keys, value: quoted(item), isItem: true}) })
	}
	for _, i := range slices.Backward(dropped) {
		onItem(i, func(e *editor, list *node) { e.remove(list, i) })
	}
	return steps
}
