' What the step table asks. If it is cancelled, the answer is Nothing.
Option Explicit
Option Private Module

Public Function AskRange(ByVal question As String) As Range
    On Error Resume Next
    Set AskRange = Application.InputBox(question, "psi-xl", Type:=8)
End Function
