<?xml version="1.0" encoding="UTF-8"?>
<viewentries timestamp="20240301T080000,00Z" toplevelentries="3">
<viewentry position="1" noteid="80000004" children="1" descendants="2" siblings="3">
<entrydata columnnumber="0" name="unit" category="true"><text>Sales</text></entrydata>
<entrydata columnnumber="3" name="pay"><number>300</number></entrydata>
</viewentry>
<viewentry position="1.1" noteid="80000008" children="2" siblings="1">
<entrydata columnnumber="0" name="unit" category="true" indent="1"><text>North</text></entrydata>
</viewentry>
<viewentry position="1.1.1" unid="A1" noteid="8F6" siblings="2">
<entrydata columnnumber="1" name="id"><text>007</text></entrydata>
<entrydata columnnumber="3" name="pay"><number>300</number></entrydata>
<entrydata columnnumber="4" name="seen"><datetime dst="true">20240814T130000,25-04</datetime></entrydata>
</viewentry>
<viewentry position="1.1.2" unid="B2" noteid="8FA" siblings="2">
<entrydata columnnumber="1" name="id"><text>8</text></entrydata>
<entrydata columnnumber="2" name="skills"><textlist><text>R&amp;D</text><text>"C"</text></textlist></entrydata>
<entrydata columnnumber="4" name="seen"><datetimelist><datetime>20240101</datetime><datetime>T093000,00</datetime><datetime>20240101T053000,00+0530</datetime></datetimelist></entrydata>
</viewentry>
<viewentry position="2" noteid="8000000C" children="1" siblings="3">
<entrydata columnnumber="0" name="unit" category="true"><text></text></entrydata>
</viewentry>
<viewentry position="2.1" unid="C3" noteid="8FE" siblings="1">
<entrydata columnnumber="1" name="id"><text>9</text></entrydata>
<entrydata columnnumber="2" name="skills"><textlist><text>Gö</text></textlist></entrydata>
<entrydata columnnumber="3" name="pay"><text></text></entrydata>
</viewentry>
<viewentry position="3" noteid="C0000000" categorytotal="true" siblings="3">
<entrydata columnnumber="3" name="pay"><number>300</number></entrydata>
</viewentry>
</viewentries>
