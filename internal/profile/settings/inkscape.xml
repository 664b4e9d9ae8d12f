<?xml version="1.0" encoding="UTF-8"?>
<!-- No welcome screen and no autosave. -->
<inkscape version="1">
  <group id="options">
    <group id="boot" enabled="0"/>
    <group id="autosave" enable="0"/>
  </group>
</inkscape>
