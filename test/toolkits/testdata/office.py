"""The LibreOffice witness: a Writer window whose document is the Notes, with UNO controls around it."""
import subprocess
import threading
import time

import uno
import unohelper
from com.sun.star.awt import Key, Rectangle, XActionListener, XCallback, XKeyHandler, XKeyListener, XMouseListener
from com.sun.star.awt.MessageBoxButtons import BUTTONS_OK_CANCEL
from com.sun.star.awt.MessageBoxType import QUERYBOX
from com.sun.star.awt.PosSize import POSSIZE
from com.sun.star.connection import NoConnectException
from com.sun.star.datatransfer import DataFlavor, XTransferable
from com.sun.star.datatransfer.dnd import XDragGestureListener, XDropTargetListener
from com.sun.star.datatransfer.dnd.DNDConstants import ACTION_COPY
from com.sun.star.util import Date

from witness import ALT, COLOURS, CONTROL, LAYOUT, MENU_ITEMS, PLAIN_BUTTONS, SHIFT, log, log_values

KEYS = {getattr(Key, name): name for name in "RETURN TAB ESCAPE BACKSPACE DELETE HOME PAGEDOWN UP DOWN LEFT RIGHT F2 B Y J".split()}
BUTTONS = {1: 1, 2: 3, 4: 2}
TEXT = DataFlavor("text/plain;charset=utf-16", "Text", uno.getTypeByName("string"))

# In Basic, since Writer would otherwise sleep at each key until this process had answered, and so seem to have read them all.
# A macro that reschedules would let the next key overtake its own.
REPORT_KEY_MACROS = """
Global Reporter As Object, Pad As Object, OnPad As Boolean
Sub Watch(kit, callback, padHandler)
    Reporter = callback
    Pad = padHandler
    kit.addKeyHandler(CreateUnoListener("Key_", "com.sun.star.awt.XKeyHandler"))
End Sub
Sub SetOnPad(value)
    EnableReschedule(False)
    OnPad = value
End Sub
Function Key_keyPressed(event) As Boolean
    EnableReschedule(False)
    Key_keyPressed = OnPad Or event.KeyCode = com.sun.star.awt.Key.F8
    If event.KeyCode = com.sun.star.awt.Key.F8 Then
        Reporter.notify(0)
    ElseIf OnPad Then
        Pad.keyPressed(event)
    End If
End Function
Function Key_keyReleased(event) As Boolean
    EnableReschedule(False)
    Key_keyReleased = OnPad Or event.KeyCode = com.sun.star.awt.Key.F8
    If OnPad And event.KeyCode <> com.sun.star.awt.Key.F8 Then Pad.keyReleased(event)
End Function
"""


def connect():
    subprocess.Popen(["soffice", "--nologo", "--nodefault", "--norestore", "--accept=pipe,name=witness;urp;"])
    local = uno.getComponentContext()
    resolver = local.ServiceManager.createInstanceWithContext("com.sun.star.bridge.UnoUrlResolver", local)
    while True:
        try:
            return resolver.resolve("uno:pipe,name=witness;urp;StarOffice.ComponentContext")
        except NoConnectException:
            time.sleep(0.1)


def create(service):
    return context.ServiceManager.createInstanceWithContext("com.sun.star." + service, context)


def listener(interface, **methods):
    """Returns an object with those methods of the interface, whose others do nothing."""
    class Listener(unohelper.Base, interface):
        def __getattr__(self, name):
            if name.startswith("_"):
                raise AttributeError(name)
            return methods.get(name, lambda *_: None)

    return Listener()


def state(event):
    return sum(bit for flag, bit in ((1, SHIFT), (2, CONTROL), (4, ALT)) if event.Modifiers & flag)


def on_button(kind):
    def handle(event):
        if event.PopupTrigger:  # the request for a context menu, which comes as one more press
            return
        log(kind, code=BUTTONS[event.Buttons], x=event.X, y=event.Y, state=state(event))
        if kind == "button_down" and event.ClickCount == 2:
            log("multiple_click", x=event.X)
        run_macro("SetOnPad", True)
    return handle


def on_pad_key(kind):
    def handle(event):
        log(kind, name=KEYS.get(event.KeyCode, str(event.KeyCode)), state=state(event))
        return True
    return handle


def run_macro(name, *arguments):
    macros.getScript(f"vnd.sun.star.script:Witness.Keys.{name}?language=Basic&location=application").invoke(arguments, (), ())


def watch_keys():
    library = create("script.ApplicationScriptLibraryContainer").createLibrary("Witness")
    library.insertByName("Keys", REPORT_KEY_MACROS)
    pad_keys = listener(XKeyHandler, keyPressed=on_pad_key("key_down"), keyReleased=on_pad_key("key_up"))
    run_macro("Watch", toolkit, listener(XCallback, notify=lambda _: later(report)), pad_keys)


def later(action):
    """Runs it in LibreOffice's main thread, after the events that wait there."""
    create("awt.AsyncCallback").addCallback(listener(XCallback, notify=lambda _: action()), None)


def report():
    date = day.getDate()
    log_values(Notes=document.Text.String, Command=command.Text, Name=name.Text, Copies=round(copies.Model.Value), Agree=agree.State == 1,
               Colour=colour.SelectedItem, Secret=secret.Text, Day=f"{date.Year}-{date.Month:02}-{date.Day:02}")
    reset()
    log("report")


def reset():
    run_macro("SetOnPad", False)
    document.Text.String = command.Text = ""
    name.Text, copies.Value, agree.State, secret.Text = "old", 1, 0, "swordfish"
    colour.selectItemPos(0, True)
    day.setDate(Date(2, 1, 2024))
    frame.ComponentWindow.setPosSize(*LAYOUT["Notes"], POSSIZE)
    frame.ComponentWindow.setFocus()


def add(label, kind, **properties):
    control, model = create(f"awt.UnoControl{kind}"), create(f"awt.UnoControl{kind}Model")
    for key, value in properties.items():
        setattr(model, key, value)
    control.setModel(model)
    control.createPeer(toolkit, window)
    control.setPosSize(*LAYOUT[label], POSSIZE)
    control.Peer.setProperty("AccessibleName", label)
    return control


def button(label, action):
    control = add(label, "Button", Label=label)
    control.addActionListener(listener(XActionListener, actionPerformed=lambda _: action()))
    return control


def open_modal():
    question = toolkit.createMessageBox(window, QUERYBOX, BUTTONS_OK_CANCEL, "Question", "Delete?")
    log("opened")
    log("closed", name="ok" if question.execute() else "cancel")


def open_menu():
    if chosen := menu.execute(window, Rectangle(*LAYOUT["Actions"]), 1):
        log("activated", name=MENU_ITEMS[chosen - 1])


def on_drag(event):
    data = listener(XTransferable, getTransferData=lambda _: "card", getTransferDataFlavors=lambda: (TEXT,),
                    isDataFlavorSupported=lambda flavor: flavor.MimeType == TEXT.MimeType)
    event.DragSource.startDrag(event, ACTION_COPY, 0, 0, data, None)


def on_drop(event):
    event.Context.acceptDrop(ACTION_COPY)
    log("drop", name=event.Transferable.getTransferData(TEXT))
    event.Context.dropComplete(True)


def accept_drag(event):
    event.Context.acceptDrag(ACTION_COPY)


def open_document():
    global document, frame, window, macros
    document = create("frame.Desktop").loadComponentFromURL("private:factory/swriter", "_blank", 0, ())
    frame = document.CurrentController.Frame
    frame.Title, window = "Witness", frame.ContainerWindow
    frame.LayoutManager.setVisible(False)
    frame.LayoutManager.lock()  # or it would spread the document over the controls again
    macros = create("script.provider.MasterScriptProviderFactory").createScriptProvider("")
    watch_keys()


context = connect()
toolkit = create("awt.Toolkit")
# A new window asks for the clipboard. From another thread, GTK can miss the answer and wait for good.
opened = threading.Event()
later(lambda: (open_document(), opened.set()))
opened.wait()

# LibreOffice puts the first control on top.
buttons = [button(label, lambda label=label: log("activated", name=label)) for label in reversed(PLAIN_BUTTONS)]
buttons += [button("Delete", open_modal), button("Actions", open_menu)]
menu = create("awt.PopupMenu")
for index, label in enumerate(MENU_ITEMS):
    menu.insertItem(index + 1, label, 0, index)
pad = add("Pad", "FixedText", BackgroundColor=0xFF00FF)
pad.addMouseListener(listener(XMouseListener, mousePressed=on_button("button_down"), mouseReleased=on_button("button_up")))
card, tray = add("Card", "FixedText", BackgroundColor=0x009900), add("Tray", "FixedText", BackgroundColor=0x0000FF)
toolkit.getDragGestureRecognizer(card.Peer).addDragGestureListener(listener(XDragGestureListener, dragGestureRecognized=on_drag))
target = toolkit.getDropTarget(tray.Peer)
target.addDropTargetListener(listener(XDropTargetListener, drop=on_drop, dragEnter=accept_drag, dragOver=accept_drag))
target.setActive(True)

command, name, secret = add("Command", "Edit"), add("Name", "Edit"), add("Secret", "Edit", EchoChar=ord("*"))
command.addKeyListener(listener(XKeyListener, keyPressed=lambda event: open_modal() if event.KeyCode == Key.RETURN else None))
copies = add("Copies", "NumericField", ValueMin=1, ValueMax=9, DecimalAccuracy=0, Spin=True)
agree = add("Agree", "CheckBox", Label="Agree")
colour = add("Colour", "ListBox", Dropdown=True, StringItemList=tuple(COLOURS))
day = add("Day", "DateField", DateFormat=11)
later(lambda: (reset(), log("ready")))
threading.Event().wait()
