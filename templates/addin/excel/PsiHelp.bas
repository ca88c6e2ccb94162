' Help for the Insert Function dialog and for the ribbon. It needs no Python.
Option Explicit
Option Private Module

' For each function: its name, usage, help, argument names and argument help.
Private Function Declared() As Collection
    Dim found As New Collection, names As Variant, texts As Variant
${entries}
    Set Declared = found
End Function

Public Sub DescribeFunctions()
    ' Help is not worth a dialog at start-up.
    On Error Resume Next
    Describe
    If Err.Number <> 0 Then
        ' Excel may refuse to change the macros of a hidden workbook.
        ThisWorkbook.IsAddin = False
        Describe
        ThisWorkbook.IsAddin = True
    End If
    ThisWorkbook.Saved = True
End Sub

Private Sub Describe()
    Dim entry As Variant
    For Each entry In Declared()
        Application.MacroOptions Macro:="'" & ThisWorkbook.Name & "'!" & entry(0), Description:=entry(2), Category:="psi-xl", ArgumentDescriptions:=entry(4)
    Next entry
End Sub

Public Sub ShowHelp()
    Dim page As Worksheet, entry As Variant, r As Long, place As Long
    Set page = Workbooks.Add.Worksheets(1)
    page.Cells(1, 1).Value = "psi-xl ${version}"
    page.Cells(1, 1).Font.Size = 16
    page.Cells(2, 1).Value = "#VALUE! means bad input, and PSI_WHY says why. #N/A means that Python did not answer: run psi-xl addin doctor."
    page.Cells(3, 1).Value = "A header on top is skipped. Blanks inside the data are missing values. The empty tail of a range is not data."
    r = 5
    For Each entry In Declared()
        page.Cells(r, 1).Value = entry(1)
        page.Cells(r, 1).Font.Bold = True
        page.Cells(r + 1, 1).Value = entry(2)
        r = r + 2
        For place = LBound(entry(3)) To UBound(entry(3))
            page.Cells(r, 1).Value = entry(3)(place)
            page.Cells(r, 2).Value = entry(4)(place)
            r = r + 1
        Next place
        r = r + 1
    Next entry
    page.Columns(1).ColumnWidth = 16
    page.Parent.Saved = True
End Sub
