// Package keymap turns characters and key names into the keys to press.
//
// A back end describes its keyboard to [New]. [Map.Type] then gives the stroke
// for a character, and [Map.Press] the stroke for a shortcut that [ParseChord]
// has read. Both refuse what would not arrive as it was asked for.
package keymap

//go:generate go run ./gen
