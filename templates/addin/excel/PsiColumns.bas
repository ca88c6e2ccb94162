' A column of cells on its way to Python, with its place on the sheet. See ranges.py.
Option Explicit
Option Private Module

Private Const BLANK As Double = ${blank}
Private Const FARTHEST As Long = 200

Public Function AsColumn(ByVal area As Range, ByRef values As Variant) As Variant
    Dim first As Long, lengths As Variant, numbers() As Double, page As String
    first = area.Column
    lengths = Array(0)
    If IsBlank(values(UBound(values, 1), 1)) Then lengths = LengthsBeside(area, first)
    page = area.Worksheet.Parent.Name & "!" & area.Worksheet.Name
    If AreNumbers(values, numbers) Then
        AsColumn = Array("${tag}", values(1, 1), numbers, page, area.Row, area.Column, first, lengths)
    Else
        AsColumn = Array("${tag}", Empty, values, page, area.Row, area.Column, first, lengths)
    End If
End Function

Private Function IsBlank(ByRef value As Variant) As Boolean
    If VarType(value) = vbString Then IsBlank = Trim(value) = "" Else IsBlank = IsEmpty(value)
End Function

' The cells under the first. COM copies doubles several times as fast as variants.
Private Function AreNumbers(ByRef values As Variant, ByRef numbers() As Double) As Boolean
    Dim r As Long
    ReDim numbers(2 To UBound(values, 1))
    For r = 2 To UBound(values, 1)
        If VarType(values(r, 1)) = vbDouble Then
            numbers(r) = values(r, 1)
        ElseIf IsBlank(values(r, 1)) Then
            numbers(r) = BLANK
        Else
            Exit Function
        End If
    Next r
    AreNumbers = True
End Function

' CurrentRegion does not work in a function that a cell calls.
Private Function LengthsBeside(ByVal area As Range, ByRef first As Long) As Variant
    Dim last As Long, c As Long, lengths() As Variant
    last = first
    Do While first > 1 And area.Column - first < FARTHEST
        If FilledRows(area, first - 1) = 0 Then Exit Do
        first = first - 1
    Loop
    Do While last < area.Worksheet.Columns.Count And last - area.Column < FARTHEST
        If FilledRows(area, last + 1) = 0 Then Exit Do
        last = last + 1
    Loop
    ReDim lengths(0 To last - first)
    For c = first To last
        lengths(c - first) = FilledRows(area, c)
    Next c
    LengthsBeside = lengths
End Function

Private Function FilledRows(ByVal area As Range, ByVal column As Long) As Long
    Dim cell As Range
    Set cell = area.Worksheet.Cells(area.Row + area.Rows.Count - 1, column)
    If IsEmpty(cell.Value2) Then Set cell = cell.End(xlUp)
    If cell.Row >= area.Row And Not IsEmpty(cell.Value2) Then FilledRows = cell.Row - area.Row + 1
End Function
