<?xml version="1.0" encoding="UTF-8"?>
<customUI xmlns="http://schemas.microsoft.com/office/2006/01/customui">
  <ribbon>
    <tabs>
      <tab id="psiXlTab" label="psi-xl">
        <group id="psiXlGroup" label="Population stability">
          <button id="psiXlReport" label="New report" size="large" imageMso="TableInsert"
                  onAction="PsiRibbon.OnReport"
                  supertip="Make a monitoring workbook from the selected table."/>
          <button id="psiXlUpdate" label="Add a month" size="large" imageMso="RefreshAll"
                  onAction="PsiRibbon.OnUpdate"
                  supertip="Add a month's data to the active monitoring workbook."/>
          <button id="psiXlVerify" label="Verify" size="large" imageMso="ErrorChecking"
                  onAction="PsiRibbon.OnVerify"
                  supertip="Check every figure of the active monitoring workbook."/>
          <button id="psiXlPack" label="Pack" size="large" imageMso="Consolidate"
                  onAction="PsiRibbon.OnPack"
                  supertip="Make one committee pack from several models' workbooks."/>
          <button id="psiXlStepTable" label="Step table" size="large" imageMso="AutoSum"
                  onAction="PsiRibbon.OnStepTable"
                  supertip="Insert the PSI steps of two ranges as ordinary formulas, which work without this add-in."/>
          <button id="psiXlHelp" label="Help" size="large" imageMso="Help"
                  onAction="PsiRibbon.OnHelp"
                  supertip="List the functions and their arguments."/>
        </group>
      </tab>
    </tabs>
  </ribbon>
</customUI>
