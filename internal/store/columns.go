package store

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"time"
)

// asJSON is a column that holds the JSON of what value points to.
type asJSON struct{ value any }

func (column asJSON) Value() (driver.Value, error) {
	data, err := json.Marshal(column.value)
	return string(data), err
}

func (column asJSON) Scan(stored any) error {
	text, ok := stored.(string)
	if !ok {
		return fmt.Errorf("a JSON column holds %T", stored)
	}
	return json.Unmarshal([]byte(text), column.value)
}

// asMillis is a column that holds a time as Unix milliseconds.
type asMillis struct{ time *time.Time }

func (column asMillis) Value() (driver.Value, error) { return column.time.UnixMilli(), nil }

func (column asMillis) Scan(stored any) error {
	millis, ok := stored.(int64)
	if !ok {
		return fmt.Errorf("a time column holds %T", stored)
	}
	*column.time = time.UnixMilli(millis).UTC()
	return nil
}
