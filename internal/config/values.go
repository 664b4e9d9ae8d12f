package config

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"odin-computerd/internal/geom"
)

// The bounds of a screen's or a picture's side, in pixels.
const (
	minEdge = 64
	maxEdge = 16384
)

// verbatim reads a value exactly as written, even an empty one.
func verbatim(n *node) (string, error) {
	switch {
	case n.kind == sequence, n.kind == mapping:
		return "", n.wrong("must be a single value").fixText("Give one value, in quotes if it holds brackets or a colon.")
	case strings.Contains(n.text, "\x00"):
		return "", n.wrong("must not hold a NUL character")
	}
	return n.text, nil
}

func text(n *node) (string, error) {
	value, err := verbatim(n)
	value = strings.TrimSpace(value)
	if err == nil && (value == "" || n.kind == null) {
		return "", n.wrong("must not be empty")
	}
	return value, err
}

// folded returns a scalar in lower case, and "" for anything else.
func folded(n *node) string { return strings.ToLower(strings.TrimSpace(n.text)) }

// lazily spares each start of the program, a worker's too, the megabytes that a pattern over all letters takes to compile.
func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func matching(pattern, want string) reader[string] {
	compiled := lazily(pattern)
	return func(n *node) (string, error) {
		value := strings.TrimSpace(n.text)
		if !compiled().MatchString(value) {
			return "", n.wrong("must be %s", want)
		}
		return value, nil
	}
}

func boolean(n *node) (bool, error) {
	switch folded(n) {
	case "true", "yes", "y", "on", "1":
		return true, nil
	case "false", "no", "n", "off", "0":
		return false, nil
	}
	return false, n.wrong("must be true or false")
}

func oneOf[T ~string](choices ...T) reader[T] {
	return func(n *node) (T, error) {
		for _, choice := range choices {
			if string(choice) == strings.ReplaceAll(folded(n), "-", "_") {
				return choice, nil
			}
		}
		return "", n.wrong("must be one of %s", joined(choices))
	}
}

func joined[T ~string](words []T) string {
	plain := make([]string, len(words))
	for i, word := range words {
		plain[i] = string(word)
	}
	return strings.Join(plain, ", ")
}

func integer(least, most int) reader[int] {
	return func(n *node) (int, error) {
		// Programs that write JSON may spell 16 as 16.0, but 1.000 could mean a thousand.
		value, err := strconv.Atoi(strings.TrimSuffix(strings.ReplaceAll(folded(n), "_", ""), ".0"))
		if err != nil || value < least || value > most {
			return 0, n.wrong("must be a whole number from %d to %d", least, most)
		}
		return value, nil
	}
}

func percentage(n *node) (int, error) {
	number := *n
	number.text = strings.TrimSuffix(folded(n), "%")
	return integer(1, 102400)(&number)
}

var unitWords = strings.NewReplacer(
	"days", "d", "day", "d", "hours", "h", "hour", "h",
	"minutes", "m", "minute", "m", "mins", "m", "min", "m",
	"seconds", "s", "second", "s", "secs", "s", "sec", "s",
)

var spaceBesideUnit = regexp.MustCompile(` *([a-z]+) *`)

func duration(least, most time.Duration) reader[time.Duration] {
	return func(n *node) (time.Duration, error) {
		written := unitWords.Replace(spaceBesideUnit.ReplaceAllString(folded(n), "$1"))
		if number, err := strconv.ParseFloat(written, 64); err == nil && number != 0 {
			return 0, n.wrong("has no unit").fix("Add a unit, as in 30s, 20m or 24h.")
		}
		value, err := parseDuration(written)
		if err != nil {
			return 0, n.wrong("must be a duration such as 30s, 20m or 24h")
		}
		if value < least || value > most {
			return 0, n.wrong("must be from %v to %.0fh", least, most.Hours())
		}
		return value, nil
	}
}

// parseDuration adds whole days to the standard library's units.
func parseDuration(written string) (time.Duration, error) {
	if count, inDays := strings.CutSuffix(written, "d"); inDays {
		days, err := strconv.ParseInt(count, 10, 16)
		return time.Duration(days) * 24 * time.Hour, err
	}
	return time.ParseDuration(written)
}

func byteSize(least uint64) reader[int64] {
	return func(n *node) (int64, error) {
		value, err := humanize.ParseBytes(folded(n))
		// The library drops commas, and so would read 1,5GB as 15GB.
		if err != nil || strings.Contains(n.text, ",") || value > math.MaxInt64 {
			return 0, n.wrong("must be a size such as 512MiB or 1.5GB")
		}
		if value < least {
			return 0, n.wrong("must be at least %s; a number without a unit counts bytes", humanize.IBytes(least))
		}
		return int64(value), nil
	}
}

var widthByHeight = regexp.MustCompile(`^(\d{1,5}) *[x×*] *(\d{1,5})$`)

func screenSize(n *node) (geom.Size, error) {
	if sides := widthByHeight.FindStringSubmatch(folded(n)); sides != nil {
		width, _ := strconv.Atoi(sides[1])
		height, _ := strconv.Atoi(sides[2])
		if min(width, height) >= minEdge && max(width, height) <= maxEdge {
			return geom.Size{Width: width, Height: height}, nil
		}
	}
	return geom.Size{}, n.wrong("must be a size such as 1280x800, with sides from %d to %d", minEdge, maxEdge)
}
