<?xml version="1.0" encoding="UTF-8"?>
<!-- One desktop, no menu and no animation. Only Alt+F4 and Alt+Tab are kept from applications. -->
<openbox_config xmlns="http://openbox.org/3.4/rc">
  <theme><name>Clearlooks</name><titleLayout>LIMC</titleLayout><animateIconify>no</animateIconify></theme>
  <desktops><number>1</number><popupTime>0</popupTime></desktops>
  <placement><policy>Smart</policy><center>yes</center></placement>
  <resize><popupShow>Never</popupShow></resize>
  <keyboard>
    <keybind key="A-F4"><action name="Close"/></keybind>
    <keybind key="A-Tab">
      <!-- Not interactive: Alt is up again before Openbox could begin to wait for that. -->
      <action name="NextWindow"><interactive>no</interactive><dialog>none</dialog><bar>no</bar></action>
    </keybind>
  </keyboard>
  <mouse>
    <screenEdgeWarpTime>0</screenEdgeWarpTime>
    <context name="Client Titlebar">
      <mousebind button="Left" action="Press"><action name="Focus"/><action name="Raise"/></mousebind>
      <mousebind button="Middle" action="Press"><action name="Focus"/><action name="Raise"/></mousebind>
      <mousebind button="Right" action="Press"><action name="Focus"/><action name="Raise"/></mousebind>
    </context>
    <context name="Titlebar">
      <mousebind button="Left" action="Drag"><action name="Move"/></mousebind>
      <mousebind button="Left" action="DoubleClick"><action name="ToggleMaximize"/></mousebind>
    </context>
    <context name="Top Left Right Bottom TLCorner TRCorner BLCorner BRCorner">
      <mousebind button="Left" action="Drag"><action name="Resize"/></mousebind>
    </context>
    <context name="Iconify"><mousebind button="Left" action="Click"><action name="Iconify"/></mousebind></context>
    <context name="Maximize"><mousebind button="Left" action="Click"><action name="ToggleMaximize"/></mousebind></context>
    <context name="Close"><mousebind button="Left" action="Click"><action name="Close"/></mousebind></context>
  </mouse>
  <menu><file>menu.xml</file></menu>
  <applications>
    <application type="normal"><focus>yes</focus></application>
    <application type="dialog"><focus>yes</focus></application>
  </applications>
</openbox_config>
