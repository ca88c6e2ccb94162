' The buttons of the psi-xl tab.
Option Explicit
Option Private Module

Public Sub OnReport(control As IRibbonControl)
    OpenWithTable
End Sub

Public Sub OnUpdate(control As IRibbonControl)
    OpenWithWorkbook "update"
End Sub

Public Sub OnVerify(control As IRibbonControl)
    OpenWithWorkbook "verify"
End Sub

Public Sub OnPack(control As IRibbonControl)
    OpenWithWorkbook "pack"
End Sub

Public Sub OnStepTable(control As IRibbonControl)
    InsertStepTable
End Sub

Public Sub OnHelp(control As IRibbonControl)
    ShowHelp
End Sub

Public Sub OpenWithTable()
    Dim area As Range
    On Error GoTo failed
    If TypeName(Selection) <> "Range" Then Err.Raise BAD_RANGE, "psi-xl", "Select a table with headers first."
    Set area = Selection
    If area.CountLarge = 1 Then Set area = area.CurrentRegion
    ' Value keeps dates apart from numbers.
    Answer "open_with_table", Array(UsedPart(area).Value, area.Worksheet.Name)
    Exit Sub
failed:
    MsgBox FailureWords(Err.Number, Err.Description), vbExclamation, "psi-xl"
End Sub

Public Sub OpenWithWorkbook(ByVal job As String)
    Dim file As String
    On Error GoTo failed
    If ActiveWorkbook Is Nothing Then Err.Raise BAD_RANGE, "psi-xl", "Open a monitoring workbook first."
    file = ActiveWorkbook.FullName
    ' Python reads files on disk. Unsaved notes and a workbook on OneDrive reach it as a copy.
    If Not ActiveWorkbook.Saved Or InStr(file, "://") > 0 Then
        file = Answer("temporary_path", Array(ActiveWorkbook.Name))
        ActiveWorkbook.SaveCopyAs file
    End If
    Answer "open_with_workbook", Array(job, file)
    Exit Sub
failed:
    MsgBox FailureWords(Err.Number, Err.Description), vbExclamation, "psi-xl"
End Sub

Public Sub InsertStepTable()
    Dim actual As Range, expected As Range, page As Worksheet, plan As Variant, words As String
    On Error GoTo failed
    Set actual = AskRange("Select the actual (current) sample.")
    If actual Is Nothing Then Exit Sub
    Set expected = AskRange("Select the expected (baseline) sample.")
    If expected Is Nothing Then Exit Sub
    If actual.Worksheet.Parent.Name <> expected.Worksheet.Parent.Name Then Err.Raise BAD_RANGE, "psi-xl", "Both ranges must be in one workbook."
    plan = Answer("plan_step_table", Array(Plain(actual), actual.Worksheet.Name, actual.Row, actual.Column, Plain(expected), expected.Worksheet.Name, expected.Row, expected.Column))
    Set page = actual.Worksheet.Parent.Worksheets.Add(After:=actual.Worksheet)
    Follow plan, page
    Exit Sub
failed:
    words = FailureWords(Err.Number, Err.Description)
    If Not page Is Nothing Then
        words = "The step table could not be written. " & Err.Description
        Application.DisplayAlerts = False
        page.Delete
        Application.DisplayAlerts = True
    End If
    MsgBox words, vbExclamation, "psi-xl"
End Sub

' Python answers with rows, or with text that says what is wrong. A lone value comes beside a blank.
Private Function Answer(ByVal functionName As String, ByVal given As Variant) As Variant
    Dim result As Variant
    result = CallPython("psi_xl.addin.ribbon", functionName, given)
    If Not IsArray(result) Then Err.Raise BAD_RANGE, "psi-xl", result
    If functionName = "plan_step_table" Then Answer = result Else Answer = result(LBound(result))
End Function

' Each row of the plan is an action, an address and a value.
Private Sub Follow(ByRef plan As Variant, ByVal page As Worksheet)
    Dim r As Long, c As Long, target As Range, content As Variant
    c = LBound(plan, 2)
    For r = LBound(plan, 1) To UBound(plan, 1)
        Set target = page.Range(plan(r, c + 1))
        content = plan(r, c + 2)
        Select Case plan(r, c)
            Case "name": page.Names.Add Name:=content, RefersTo:="='" & Replace(page.Name, "'", "''") & "'!" & target.Address
            Case "text": target.Value = "'" & content
            Case "value": target.Value = content
            Case "formula": target.Formula = content
            Case "array": target.FormulaArray = content
            Case "format": target.NumberFormat = content
            Case "size": target.Font.Size = content
            Case "bold": target.Font.Bold = content
            Case "color": target.Font.Color = content
            Case "fill": target.Interior.Color = content
            Case "wrap": target.WrapText = content
            Case "align": target.HorizontalAlignment = content
            Case "width": target.ColumnWidth = content
        End Select
    Next r
End Sub
