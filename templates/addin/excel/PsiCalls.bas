' What every function does on its way to Python and back.
Option Explicit
Option Private Module

Private Const MOST_CELLS As Double = ${most_cells}
Public Const BAD_RANGE As Long = 1001

' The calling workbook is not passed, so xlwings never looks in it for code.
Public Function CallPython(ByVal moduleName As String, ByVal functionName As String, ByVal given As Variant) As Variant
    CallPython = XLPy().CallUDF(moduleName, functionName, given)
End Function

Public Function Plain(Optional ByVal given As Variant) As Variant
    Dim area As Range, values As Variant
    If IsObject(given) Then
        Set area = UsedPart(given)
        ' Value2 neither rounds currency nor builds dates, but its serials may count from 1904.
        If area.Worksheet.Parent.Date1904 Then values = area.Value Else values = area.Value2
        If area.Columns.Count = 1 And area.Rows.Count > 1 Then Plain = AsColumn(area, values) Else Plain = values
    ElseIf Not IsMissing(given) Then
        Plain = given
    End If
End Function

' A range without the rows and columns beyond the last used cell of its sheet.
Public Function UsedPart(ByVal area As Range) As Range
    Dim used As Range, rowCount As Long, columnCount As Long
    If area.Areas.Count > 1 Then Err.Raise BAD_RANGE, "psi-xl", "A range must be one block of cells."
    Set used = area.Worksheet.UsedRange
    rowCount = Kept(area.Rows.Count, used.Row + used.Rows.Count - area.Row)
    columnCount = Kept(area.Columns.Count, used.Column + used.Columns.Count - area.Column)
    If CDbl(rowCount) * columnCount > MOST_CELLS Then Err.Raise BAD_RANGE, "psi-xl", "Too many cells in one range; the limit is " & MOST_CELLS & "."
    Set UsedPart = area.Resize(rowCount, columnCount)
End Function

' Two cells are kept, because a range and a single cell mean different things as bins.
Private Function Kept(ByVal selected As Long, ByVal used As Long) As Long
    Kept = used
    If Kept < 2 Then Kept = 2
    If Kept > selected Then Kept = selected
End Function

' The only error that Python can send through COM is "missing argument".
Public Function ForCells(ByVal result As Variant) As Variant
    Dim r As Long, c As Long
    If IsError(result) Then
        result = CVErr(xlErrValue)
    ElseIf HasRows(result) Then
        For r = LBound(result, 1) To UBound(result, 1)
            For c = LBound(result, 2) To UBound(result, 2)
                If IsError(result(r, c)) Then result(r, c) = CVErr(xlErrValue)
            Next c
        Next r
    End If
    ForCells = result
End Function

Private Function HasRows(ByRef result As Variant) As Boolean
    If Not IsArray(result) Then Exit Function
    On Error GoTo flat
    HasRows = UBound(result, 2) >= LBound(result, 2)
flat:
End Function

' Source code is in one machine's code page, so other characters come as numbers of five digits.
Public Function FromDigits(ByVal digits As String) As String
    Dim place As Long, text As String
    For place = 1 To Len(digits) Step 5
        text = text & ChrW(CLng(Mid(digits, place, 5)))
    Next place
    FromDigits = text
End Function

Public Function FailureValue(ByVal number As Long) As Variant
    If number = BAD_RANGE Then FailureValue = CVErr(xlErrValue) Else FailureValue = CVErr(xlErrNA)
End Function

Public Function FailureWords(ByVal number As Long, ByVal description As String) As String
    FailureWords = description
    If number <> BAD_RANGE Then FailureWords = "The call failed. If other ranges fail too, run psi-xl addin doctor. " & description
End Function
